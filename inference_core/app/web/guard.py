"""What may be asked of the server. Gradio has many more routes, some of which fetch other addresses."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from inference_core.app.web.storage import Storage

MAX_UPLOAD_BYTES = 2_000_000_000
MAX_MESSAGE_BYTES = 100_000
_UPLOAD, _FILE = "/gradio_api/upload", "/gradio_api/file="
_ROUTES = re.compile(
    r"/|/config|/theme\.css|/favicon\.ico|/manifest\.json|/(assets|static)/[\w./@+-]+"
    r"|/gradio_api/(info|app_id|upload|upload_progress|queue/join|queue/data|heartbeat/[\w-]+)"
)
_HEADERS = {
    # The browser then refuses any other address, whatever Gradio's scripts ask for.
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    storage: Storage

    async def __call__(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = await self._refusal(request) or await call_next(request)
        response.headers.update(_HEADERS)
        if not request.scope["path"].startswith(("/assets/", "/static/")):
            response.headers["Cache-Control"] = "no-store"
        return response

    async def _refusal(self, request: Request) -> Response | None:
        path, host = request.scope["path"], request.headers.get("host", "")
        # Another site's page can reach loopback too, under its own name or from its own origin.
        is_local = re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host)
        if not is_local or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Open this page at 127.0.0.1.", 403)
        if not (_ROUTES.fullmatch(path) or self._is_result(path)):
            return PlainTextResponse("Not found.", 404)
        if request.method != "POST":
            return None
        length, limit = request.headers.get("content-length", ""), MAX_MESSAGE_BYTES
        limit += MAX_UPLOAD_BYTES if path == _UPLOAD else 0
        if not length.isdecimal() or int(length) > limit:
            return PlainTextResponse(f"The limit for a file is {MAX_UPLOAD_BYTES // 10**9} GB.", 413)
        if path != _UPLOAD and not self._names_only_uploads(await request.body()):
            return PlainTextResponse("Only uploaded files can be read.", 403)
        return None

    def _is_result(self, path: str) -> bool:
        file = Path(path.removeprefix(_FILE))
        return (
            path.startswith(_FILE) and ".." not in file.parts and file.parent.parent == self.storage.results
        )

    def _names_only_uploads(self, message: bytes) -> bool:
        objects: list[dict[str, Any]] = []
        try:
            json.loads(message, object_hook=objects.append)
            return all(self.storage.is_upload(each["path"]) for each in objects if "path" in each)
        except (TypeError, ValueError):
            return False
