"""What is installed."""

from pathlib import Path

import click

from judgelab.cli import shell


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@shell.json_option
def plugins(files: tuple[Path, ...], as_json: bool) -> None:
    """List what is installed, and where it comes from.

    FILES are local plugin files to load as well.

    \b
    Example:
      judgelab plugins
    """
    from judgelab.cli.views.listings import show_components
    from judgelab.model.result import RESULT_FORMAT
    from judgelab.registry.discovery import Registry

    with shell.working() as observer:
        registry = Registry(observer.notice, files)
    components = [
        {
            "kind": catalog.kind,
            "name": name,
            "version": component.version,
            "origin": catalog.origins[name],
            "summary": component.summary,
        }
        for catalog in registry.catalogs
        for name, component in catalog.items()
    ]
    if as_json:
        shell.print_json({"format": RESULT_FORMAT, "plugins": components})
    else:
        show_components(components)
