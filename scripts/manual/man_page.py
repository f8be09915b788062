"""The man page, tilecheck(1)."""

from collections.abc import Iterable, Iterator

from scripts.manual.help_pages import Page

ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", "^": r"\(ha"})


def roff(text: str) -> str:
    return "\n".join(r"\&" + line for line in text.translate(ESCAPES).splitlines())


def paragraphs(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        is_laid_out = "\n  " in text or text.startswith(" ")
        yield f".PP\n.nf\n{roff(text)}\n.fi" if is_laid_out else f".PP\n{roff(text)}"


def section(page: Page) -> Iterator[str]:
    yield f".SS tilecheck {' '.join(page.words)}"
    yield "\n.br\n".join(f".B {roff(usage)}" for usage in page.usages)
    yield from paragraphs(page.introduction)
    for option in page.options:
        if "--help" not in option.names:
            names = roff(", ".join(option.names))
            yield f".TP\n\\fB{names}\\fR \\fI{roff(option.placeholder)}\\fR\n{roff(option.text)}"
    if page.options:
        yield from paragraphs(page.epilogue)


def man_page(pages: list[Page], version: str) -> Iterator[str]:
    top, *commands = pages
    yield f'.TH TILECHECK 1 "" "tilecheck {version}" "User Commands"\n.nh\n.ad l'
    yield ".SH NAME\ntilecheck \\- test GPU kernels without a GPU"
    yield f".SH SYNOPSIS\n.B {roff(top.usages[0])}\n.SH DESCRIPTION"
    yield from paragraphs(top.introduction)
    for name, summary in top.subcommands.items():
        yield f".TP 12\n.B {name}\n{roff(summary)}"
    yield from paragraphs(top.epilogue)
    yield ".SH COMMANDS"
    for page in commands:
        yield from section(page)
