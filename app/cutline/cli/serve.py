"""`cutline serve`."""

from typing import Annotated

import typer

commands = typer.Typer()

Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes that serve requests.")] = 1,
) -> None:
    """Bring the database up to date, then serve."""
    from cutline.cli.database import migrated_database
    from cutline.settings import read_settings
    from cutline.web import server

    with migrated_database():
        pass
    server.serve(read_settings(), host, port, workers, "cutline.web.app:create_app")
