"""Playwright actions that work on a page or a frame locator."""


def upload_file(page, label, name, text):
    content = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label(label, exact=True).set_input_files(content)


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    page.locator(".tabs").get_by_role("link", name=name).click()
