"""`groundwire serve`."""

from typing import Annotated

from typer import Option

from groundwire.checker import Checker
from groundwire.cli import options
from groundwire.cli.console import tell
from groundwire.models.extras import needs_extra


def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    api_key: Annotated[str | None, Option(envvar="GROUNDWIRE_API_KEY", metavar="KEY")] = None,
    checker: options.CheckerName = "default",
) -> None:
    """Check answers over HTTP, and guard an OpenAI-compatible model."""
    with needs_extra("serve", "The server"):
        from groundwire.server.access import Access
        from groundwire.server.app import create_app
        from groundwire.server.listening import bound, serve_until_stopped, url_of

    with bound(host, port) as taken:
        app = create_app(Checker.load(checker), Access(api_key))
        serve_until_stopped(app, taken, lambda: tell(f"Serving on {url_of(taken)}"))
