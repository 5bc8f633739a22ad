"""`gaitdyn check`."""

from dataclasses import asdict
from pathlib import Path

import click

from gaitdyn.cli import options
from gaitdyn.gallery import Check, Gallery
from gaitdyn.names import command_line


@click.command(short_help="Find wrong walks, and people who are confused.")
@options.gallery_argument
@options.false_name_option
@options.json_option
def check(gallery_path: Path, false_name_rate: float, as_json: bool) -> None:
    """Leave each walk of GALLERY out in turn, and see what it is taken for. Nothing is changed."""
    with Gallery(gallery_path, false_name_rate=false_name_rate, create=False) as gallery:
        found = gallery.check()
    if as_json:
        return options.print_json(asdict(found))
    named = sum(person.named for person in found.people)
    click.echo(
        f"Left out in turn, {named} of {options.counted(len(found.walks), 'walk')} would be named:"
    )
    width = max(len(person.name) for person in found.people)
    for person in found.people:
        more = "  needs more walks" * person.needs_more_walks
        click.echo(f"  {person.name:{width}}  {person.named} of {person.walks}{more}")
    findings = {heading: lines for heading, lines in _findings(found, str(gallery_path)) if lines}
    for heading, lines in findings.items():
        click.echo("\n".join(["", f"{heading}:", *(f"  {line}" for line in lines)]))
    if not findings:
        click.echo("\nNo walk looks wrong or poor, and nobody is easily confused.")


def _findings(found: Check, gallery: str) -> list[tuple[str, list[str]]]:
    wrong, poor, one, confused = [], [], [], []
    for walk in found.walks:
        which = f"Walk {walk.id} of {walk.name}" + f" ({walk.source})" * bool(walk.source)
        if walk.belongs_to:
            mend = command_line("move", gallery, str(walk.id), walk.belongs_to)
        else:
            mend = command_line(f"remove --walk {walk.id}", gallery)
        if walk.wrong:
            wrong += [f"{which}: {walk.wrong}.", f"    {mend}"]
        elif walk.poor:
            poor.append(f"{which}: {walk.poor}.")
    for pair in found.pairs:
        if pair.are_one:
            merge = command_line("rename", gallery, *pair.names[::-1])
            one += [f"{' and '.join(pair.names)}. To merge them:", f"    {merge}"]
        else:
            confused.append(f"{' and '.join(pair.names)}: enrol more walks of both.")
    return [
        ("Walks that look wrong", wrong),
        ("Poor walks", poor),
        ("Two names that seem to be one person", one),
        ("People who are easily confused", confused),
    ]
