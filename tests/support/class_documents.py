"""hw1 documents in Quarto's markup, with a plot and prose, and an LMS's zip of them."""

import io
import zipfile

from tests.support.documents import build_cell, build_figure, build_page, build_png

RIGHT_D = "   linear quadratic     cubic \n 9.293776  9.583155  9.648192 "
# Neither table says which is the answer. The second is right.
AMBIGUOUS_D = build_cell("first", "   linear quadratic     cubic \n 9.411203  9.377120  9.520114 ")
AMBIGUOUS_D += build_cell("second", RIGHT_D)


def build_document(prose="Noise favours the line.", is_ambiguous=False, colour="steelblue"):
    """Return a document with right answers to d and e, code under a, and a plot under b."""
    return build_page(
        a=build_cell("f <- function(x) -1 + 0.5 * x + 0.2 * x^2"),
        b=build_cell("plot(train)") + build_figure(build_png(colour=colour)),
        d=AMBIGUOUS_D if is_ambiguous else build_cell("mse", RIGHT_D),
        e=build_cell("optimum", "[1] 8.972119"),
        k=f"<p>{prose}</p><script>document.title = 'executed'</script>",
    )


def build_zip(members):
    """Return a zip of `members`, which has the bytes by path."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for path, data in members.items():
            archive.writestr(path, data)
    return stream.getvalue()


def read_zip(data):
    """Return the text of each member of a zip, by path."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {path: archive.read(path).decode() for path in archive.namelist()}
