import pytest

from seedgrade.errors import UserError
from seedgrade.settings import Settings


def test_settings_come_from_the_environment_and_hide_secrets(monkeypatch):
    monkeypatch.setenv("SEEDGRADE_RATE_LIMIT", "OFF")
    monkeypatch.setenv("SEEDGRADE_PUBLIC_URL", "https://grades.example.edu/")
    monkeypatch.setenv("SEEDGRADE_ADMIN_TOKEN", "a-long-secret")
    monkeypatch.setenv("SEEDGRADE_DATABASE_URL", "")
    settings = Settings.from_environment()
    assert (settings.rate_limit, settings.public_url) == ("off", "https://grades.example.edu")
    assert settings.database_url is None
    assert "a-long-secret" not in repr(settings)


@pytest.mark.parametrize(
    ("name", "value"), [("ADMIN_TOKEN", "tiny"), ("PUBLIC_URL", "x.edu"), ("RATE_LIMIT", "maybe")]
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"SEEDGRADE_{name}", value)
    with pytest.raises(UserError, match=f"SEEDGRADE_{name}: "):
        Settings.from_environment()
