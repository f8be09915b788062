"""Completion for bash and zsh."""

import re
from collections.abc import Iterator
from pathlib import Path
from shlex import quote

from scripts.manual.help_pages import Option, Page


def bash(pages: list[Page]) -> Iterator[str]:
    yield "# What may follow a command.\n_tilecheck_command() {\n  case $1 in"
    for page in pages:
        options = " ".join(option.names[-1] for option in page.options) or "--help"
        yield (
            f"    {quote(' '.join(page.words))}) commands={quote(' '.join(page.subcommands))}"
            f" options={quote(options if page.words else options + ' --version')}"
            f" runs_program={str(page.runs_program).lower()} ;;"
        )
    yield "  esac\n}\n\n# Fails for a flag.\n_tilecheck_option() {\n  case $1 in"
    for page in pages:
        for option in filter(lambda option: option.placeholder, page.options):
            cases = " | ".join(quote(" ".join((*page.words, name))) for name in option.names)
            choices, path = quote(" ".join(option.choices)), str(option.takes_path).lower()
            yield f"    {cases}) choices={choices} takes_path={path} ;;"
    yield "    *) return 1 ;;\n  esac\n}\n"
    yield Path(__file__).with_name("complete.bash").read_text()


def zsh_text(text: str) -> str:
    return re.sub(r"([][:\\])", r"\\\1", text)


def zsh_option(option: Option, name: str) -> str:
    if not option.placeholder:
        return f"*{name}[{zsh_text(option.text)}]"
    actions = [f"compadd -- {' '.join(option.choices)}"] if option.choices else []
    actions += ["_files"] if option.takes_path else []
    action = f"{{{'; '.join(actions)}}}" if actions else " "
    joint = "=" if name.startswith("--") else "+"
    return f"*{name}{joint}[{zsh_text(option.text)}]:{zsh_text(option.placeholder)}:{action}"


def zsh_function(page: Page) -> Iterator[str]:
    function = "_".join(("_tilecheck", *page.words))
    yield f"{function}() {{"
    if page.subcommands:
        rows = " ".join(quote(f"{name}:{text}") for name, text in page.subcommands.items())
        yield f"  local -a commands=({rows})"
        yield "  if ((CURRENT == 2)); then _describe command commands && return; fi"
        yield f"  if ((CURRENT > 2 && $+functions[{function}_$words[2]])); then"
        yield f"    shift words; ((CURRENT--)); {function}_$words[1]; return"
        yield "  fi"
    specifications = [zsh_option(option, name) for option in page.options for name in option.names]
    if specifications:
        # Words after a program's name are its own.
        flags, rest = (
            ("-S -A '-*'", "*::program:_normal") if page.runs_program else ("", "*:file:_files")
        )
        yield " \\\n    ".join([f"  _arguments {flags}", *map(quote, [*specifications, rest])])
    yield "}\n"


def zsh(pages: list[Page]) -> Iterator[str]:
    yield "#compdef tilecheck\n"
    for page in pages:
        yield from zsh_function(page)
    yield '_tilecheck "$@"'
