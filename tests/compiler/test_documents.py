import json

import pytest

from seedgrade.compiler.errors import BuildError
from seedgrade.compiler.sources.documents import read_document
from tests.support.compiler import create_python_script, write_source

MARKDOWN = """
    ---
    title: "Homework 2"
    params:
      seed: 5
      method: {value: lasso}
    ---
    Some prose.

    ```{r setup, include=FALSE}
    x <- 1
    ```
    ```{r, eval=FALSE}
    template <- 2
    ```
    1. An item.
       ```{r}
       #| label: nested
       y <- 3
       ```
    ```{r}
    #| eval: false
    skipped <- 4
    ```
    ```r
    shown <- 5
    ```
    ```{bash}
    ls
    ```
    """


def list_code(document):
    return {number: line for number, line in enumerate(document.code_lines, 1) if line}


def write_notebook(directory, cells, metadata=None):
    notebook = {
        "cells": [{"cell_type": kind, "source": source, "metadata": {}} for kind, source in cells],
        "metadata": metadata or {},
    }
    return write_source(directory, "hw.ipynb", json.dumps(notebook))


@pytest.mark.parametrize("name", ["hw.Rmd", "hw.qmd", "HW.RMD"])
def test_markdown_keeps_evaluated_chunks_on_their_own_lines(tmp_path, name):
    document = read_document(write_source(tmp_path, name, MARKDOWN))
    assert list_code(document) == {
        6: "params <- list(`seed` = 5, `method` = 'lasso')",
        10: "x <- 1",
        17: "#| label: nested",
        18: "y <- 3",
    }
    prose = [line for line in document.prose_lines if line]
    assert prose == ["Some prose.", "1. An item.", "```r", "shown <- 5", "```"]
    assert (document.title, document.language) == ("Homework 2", "r")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_byte_order_mark_and_line_endings_change_nothing(tmp_path, encoding, newline):
    path = write_source(tmp_path, "hw.qmd", MARKDOWN)
    expected = read_document(path)
    path.write_text(path.read_text(), encoding=encoding, newline=newline)
    assert read_document(path) == expected


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_are_named(tmp_path, encoding):
    path = tmp_path / "hw.R"
    path.write_text("x <- 1\n#' Café\n", encoding=encoding)
    with pytest.raises(BuildError, match="not UTF-8"):
        read_document(path)


def test_quarto_language_is_that_of_the_marked_chunks(tmp_path):
    text = "```{r}\nlibrary(reticulate)\n```\n```{python}\n# answer: a\n1\n```\n"
    document = read_document(write_source(tmp_path, "hw.qmd", text))
    assert (document.language, list_code(document)) == ("python", {5: "# answer: a", 6: "1"})


def test_python_prose_is_only_the_markdown_cells(tmp_path):
    text = '''
        # A private comment.
        # %% [markdown]
        # # Title
        #
        # Text.

        # This describes the code.
        x = 1
        # %% [md]
        """
        Quoted text.
        """
        # %% [markdown] tags=["solution"]
        # The secret.
        '''
    document = read_document(write_source(tmp_path, "hw.py", text))
    assert [line for line in document.prose_lines if line] == ["# Title", "Text.", "Quoted text."]
    assert "x = 1" in document.code_lines


def test_notebook_magics_are_ignored_and_errors_name_the_cell(tmp_path):
    cells = [
        ("markdown", "Text."),
        ("code", "%%bash\nls -l"),
        ("code", "%matplotlib inline\n!pip install numpy\n%time x = 7 % 4\ny = (x"),
    ]
    with pytest.raises(BuildError, match=r"hw\.ipynb, cell 3, line 4: syntax error"):
        create_python_script(write_notebook(tmp_path, cells))


def test_notebook_with_an_r_kernel_is_r(tmp_path):
    path = write_notebook(tmp_path, [("code", "x <- 1")], {"kernelspec": {"name": "ir"}})
    assert read_document(path).language == "r"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("hw.txt", "", "must be an .R, .Rmd, .qmd, .py or .ipynb file"),
        ("hw.ipynb", "{", "not a Jupyter notebook"),
        ("hw.Rmd", "Text\n```{r}\nx <- 1\n", r"hw\.Rmd:2: this code chunk has no closing fence"),
        ("hw.qmd", "---\ntitle: [\n---\n", "invalid YAML header"),
    ],
)
def test_malformed_files_are_rejected(tmp_path, name, text, message):
    with pytest.raises(BuildError, match=message):
        read_document(write_source(tmp_path, name, text))
