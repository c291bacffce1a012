"""Authentication with permanent tokens and expiring session tokens. Only hashes are stored."""

import hashlib
import hmac
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from seedgrade.courses.access import Principal, require_admin, require_member
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.errors import ConflictError, ForbiddenError, UnauthenticatedError
from seedgrade.courses.queries import get_member
from seedgrade.courses.versions import require_unchanged
from seedgrade.rate_limit import RateLimiter
from seedgrade.settings import LOCAL_URL, MIN_ADMIN_TOKEN_LENGTH, Settings
from seedgrade.store import tokens
from seedgrade.store.audit import AuditScope
from seedgrade.store.database import Connection

SESSION_LIFETIME = timedelta(days=14)
ADMIN_ID = "admin"
GUESSABLE_TOKEN_LENGTHS = range(MIN_ADMIN_TOKEN_LENGTH, 20)
MAX_GUESSES_PER_MINUTE = 600


@dataclass(frozen=True)
class Session:
    """A session token and its expiry time."""

    token: str = field(repr=False)
    expires_at: datetime


def generate_token() -> str:
    """Generate a token with 160 random bits.

    It is alphanumeric, so a double click selects it and no spreadsheet treats it as a formula.
    """
    return "sg" + secrets.token_hex(20)


def hash_token(token: str) -> str:
    """Return the SHA-256 digest of `token`. Random tokens need no salt or key stretching."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class AccountService:
    """Authenticates tokens, and issues and revokes tokens and sessions."""

    def __init__(self, context: ServiceContext, settings: Settings) -> None:
        self._context = context
        self._public_url = settings.public_url
        admin_token = settings.admin_token
        self._admin_digest = hash_token(admin_token.get_secret_value()) if admin_token else None
        self._guess_limiter = RateLimiter(
            MAX_GUESSES_PER_MINUTE if settings.rate_limit == "on" else None,
            f"wrong tokens under {GUESSABLE_TOKEN_LENGTHS.stop} characters",
        )

    def authenticate(self, token: str) -> Principal:
        """Return the principal that owns `token`. Raises the errors of `resolve_principal`."""
        with self._context.database.read() as connection:
            principals = self.find_principals(connection, [token])
        return self.resolve_principal(token, principals)

    def resolve_principal(self, token: str, principals: Mapping[str, Principal]) -> Principal:
        """Look up `token` in the result of `find_principals`, then try the configured admin token.

        Raises:
            UnauthenticatedError: The token is unknown, replaced or expired.
            RateLimitError: Too many wrong tokens of a guessable length were tried.
        """
        if token in principals:
            return principals[token]
        digest = hash_token(token)
        is_admin = hmac.compare_digest(digest, self._admin_digest or "")
        if self._admin_digest and len(token) in GUESSABLE_TOKEN_LENGTHS:
            # Over the limit, the correct token is rejected too; otherwise guessing would succeed.
            self._guess_limiter.consume_tokens(ADMIN_ID, weight=0 if is_admin else 1)
        if not is_admin:
            raise UnauthenticatedError(
                "This token is not valid. It may have expired, or been replaced by a newer one."
            )
        return Principal("admin", ADMIN_ID, token_digest=digest)

    def find_principals(
        self, connection: Connection, candidate_tokens: Collection[str]
    ) -> dict[str, Principal]:
        """Return the owners of stored tokens, by token, in one query. Invalid ones are omitted."""
        digests = {token: hash_token(token) for token in candidate_tokens}
        owners = tokens.find_owners(connection, digests.values()) if digests else {}
        now = self._context.now()
        principals = {}
        for token, digest in digests.items():
            owner = owners.get(digest)
            if owner is None or (owner.expires_at is not None and owner.expires_at <= now):
                continue
            if owner.role and owner.member:
                principals[token] = Principal(
                    role=owner.role,
                    id=owner.member,
                    course=owner.course,
                    name=owner.name or "",
                    token_digest=digest,
                )
            elif owner.proof == self._compute_admin_proof(token):
                principals[token] = Principal("admin", ADMIN_ID, token_digest=digest)
        return principals

    def create_first_admin_token(self) -> str | None:
        """Create and return an admin token, or return None if one is stored or configured."""
        if self._admin_digest:
            return None
        with self._context.write_transaction(None) as connection:
            if tokens.list_permanent_token_owners(connection, None):
                return None
            return _replace_token(
                connection, course_id=None, member_id=None, now=self._context.now()
            )

    def reissue_admin_token(self, principal: Principal) -> str:
        """Replace the admin's token and end the admin's sessions. Admin only.

        Raises:
            ConflictError: SEEDGRADE_ADMIN_TOKEN sets the token.
        """
        require_admin(principal)
        if self._admin_digest:
            raise ConflictError("SEEDGRADE_ADMIN_TOKEN sets the admin's token. Change it there.")
        with self._context.write_transaction(None) as connection:
            return _replace_token(
                connection, course_id=None, member_id=None, now=self._context.now()
            )

    def reissue_member_token(
        self,
        principal: Principal,
        course_id: str,
        member_id: str,
        expected_version: int | None = None,
    ) -> str:
        """Replace a member's token, and end all their sessions except the calling session.

        Members can replace their own token, staff any student's, and the admin anybody's.
        """
        require_member(principal, course_id)
        is_own_token = principal.role != "admin" and principal.id == member_id
        if principal.role == "student" and not is_own_token:
            raise ForbiddenError("You can replace only your own token.")
        with self._context.write_transaction(course_id) as connection:
            member = get_member(connection, course_id, member_id)
            if member.role == "staff" and principal.role == "staff" and not is_own_token:
                raise ForbiddenError("Only the admin can replace a colleague's token.")
            scope = AuditScope(course_id, ("reissue",), student=member_id)
            require_unchanged(connection, scope, expected_version)
            caller_digest = principal.token_digest or ""
            caller = tokens.find_owners(connection, [caller_digest]).get(caller_digest)
            session_digest = caller.digest if caller and caller.expires_at else None
            self._context.add_audit_entry(
                connection, principal, course_id, "reissue", student_id=member_id
            )
            return _replace_token(
                connection, course_id, member_id, self._context.now(), session_digest
            )

    def start_session(
        self,
        principal: Principal,
        course_id: str | None = None,
        member_id: str | None = None,
        lifetime: timedelta = SESSION_LIFETIME,
    ) -> Session:
        """Issue a session token for `principal`, or for the member that the admin specifies."""
        if course_id is not None and member_id is not None:
            require_admin(principal)
            require_member(principal, course_id)
        else:
            course_id = principal.course
            member_id = principal.id if principal.course else None
        now = self._context.now()
        session = Session(generate_token(), now + lifetime)
        with self._context.write_transaction(course_id) as connection:
            if course_id and member_id:
                get_member(connection, course_id, member_id)
            tokens.revoke_expired_sessions(connection, course_id, now)
            row = tokens.TokenRow(
                digest=hash_token(session.token),
                course=course_id,
                member=member_id,
                expires_at=session.expires_at,
                proof=None if member_id else self._compute_admin_proof(session.token),
            )
            tokens.insert_tokens(connection, [row])
        return session

    def end_session(self, principal: Principal) -> None:
        """Revoke the session token that authenticated `principal`. A permanent token is kept."""
        with self._context.write_transaction(principal.course) as connection:
            tokens.revoke_session(
                connection, principal.course, principal.token_digest or "", self._context.now()
            )

    def build_sign_in_link(self, token: str, fallback_url: str = LOCAL_URL) -> str:
        """Build a sign-in URL on the public URL or, if none is configured, on `fallback_url`.

        The token is in the fragment, which browsers do not send, so it appears in no server log.
        """
        return f"{self._public_url or fallback_url.rstrip('/')}/signin#{token}"

    def _compute_admin_proof(self, token: str) -> str | None:
        """Bind an admin session to the configured token, so that changing it ends the session."""
        return hash_token(token + self._admin_digest) if self._admin_digest else None


def _replace_token(
    connection: Connection,
    course_id: str | None,
    member_id: str | None,
    now: datetime,
    except_digest: str | None = None,
) -> str:
    token = generate_token()
    tokens.revoke_member_tokens(connection, course_id, member_id, now, except_digest)
    tokens.insert_tokens(connection, [tokens.TokenRow(hash_token(token), course_id, member_id)])
    return token
