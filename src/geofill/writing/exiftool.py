"""One long-running ExifTool, started when it is first needed."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from geofill.core import mark
from geofill.metadata.errors import Refusal
from geofill.metadata.fields import KEYWORD_SEPARATOR, MANAGED, MARK

_OUR_TAGS = ", ".join(f"{name.partition(':')[2]} => {{}}" for name in sorted(MANAGED) if name.startswith(MARK))
# Left alone, ExifTool waits for more arguments for ever after its parent is killed, so a fork keeps watch.
_CONFIGURATION = f"""
%Image::ExifTool::UserDefined = ('Image::ExifTool::XMP::Main' => {{
    {mark.PREFIX} => {{ SubDirectory => {{ TagTable => 'Image::ExifTool::UserDefined::ours' }} }} }});
%Image::ExifTool::UserDefined::ours = (
    GROUPS => {{ 0 => 'XMP', 1 => '{MARK}' }}, NAMESPACE => {{ {mark.PREFIX} => '{mark.NAMESPACE}' }},
    WRITABLE => 'string', {_OUR_TAGS});
unlink __FILE__;
my $exiftool = $$;
if ($^O ne 'MSWin32' and (fork // 1) == 0) {{
    close STDIN; close STDOUT; close STDERR;
    require POSIX; POSIX::close($_) for (KEPT_OPEN);
    select undef, undef, undef, 0.1 while getppid == $exiftool and kill 0, PARENT;
    kill 9, $exiftool if getppid == $exiftool;
    kill 9, $$;
}}
1;
"""
_COMMON = ["-api", "LargeFileSupport=1", *(["-charset", "filename=utf8"] if os.name == "nt" else [])]


class ExifTool(ExitStack):
    def __init__(self, keep_open: Sequence[int] = ()) -> None:
        """It inherits the handles in `keep_open`, so that their locks last as long as it might write."""
        super().__init__()
        self._keep_open = keep_open

    @cached_property
    def program(self) -> str | None:
        return shutil.which(os.environ.get("GEOFILL_EXIFTOOL") or "exiftool")

    @cached_property
    def version(self) -> float:
        """Of the program or of the library that it loaded, whichever is older."""
        return min(map(float, re.findall(r"\d+\.\d+", self.run(["-ver"]))), default=0)

    def require(self, version: float, name: str) -> None:
        if self.program is None:
            raise Refusal(f"writing inside {name} needs ExifTool {version} or later, and none is installed")
        if self.version < version:
            raise Refusal(f"writing inside {name} needs ExifTool {version} or later, and this is {self.version:.2f}")

    def read(self, path: str, *options: str) -> list[tuple[str, str]]:
        """Every tag, as `Group:Name` and its value. A tag may come more than once."""
        output = self.run(["-j", "-G1:4", "-a", "-n", "-e", *options, path])
        try:
            start = output.index('[{\n  "SourceFile"')
            (tags,), _ = json.JSONDecoder(parse_float=str, parse_int=str, strict=False).raw_decode(output, start)
        except ValueError:
            raise Refusal(f"ExifTool could not read it: {output.strip()[:200]}") from None
        texts = (
            KEYWORD_SEPARATOR.join(map(str, value)) if isinstance(value, list) else str(value)
            for value in tags.values()
        )
        return [(re.sub(r":(Copy\d+)?:", ":", name), text) for name, text in zip(tags, texts, strict=True)]

    def run(self, arguments: Sequence[str]) -> str:
        """What ExifTool printed, messages included."""
        request = b"".join(map(_argument_line, [*arguments, *_COMMON, "-execute"]))
        process, lines = self._process, list[bytes]()
        assert process.stdin
        assert process.stdout
        with suppress(OSError):
            process.stdin.write(request)
            process.stdin.flush()
            for line in process.stdout:
                if line.rstrip() == b"{ready}":
                    return b"".join(lines).decode(errors="replace").replace("\r\n", "\n")
                lines.append(line)
        del self._process
        raise Refusal("ExifTool stopped unexpectedly")

    @cached_property
    def _process(self) -> subprocess.Popen[bytes]:
        assert self.program
        handle, configuration = tempfile.mkstemp(prefix="geofill-", suffix=".config")
        self.callback(Path(configuration).unlink, missing_ok=True)
        with open(handle, "w") as file:
            file.write(
                _CONFIGURATION.replace("PARENT", str(os.getpid())).replace(
                    "KEPT_OPEN", ",".join(map(str, self._keep_open))
                )
            )
        # An ExifTool from conda finds its own library only through the Perl beside it.
        path = os.path.dirname(self.program) + os.pathsep + os.environ.get("PATH", "")
        process = subprocess.Popen(
            [self.program, "-config", configuration, "-stay_open", "True", "-@", "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=self._keep_open,
            env=os.environ | {"PATH": path, "TZ": "UTC"},
        )
        self.callback(_stop, process)
        return process


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(subprocess.TimeoutExpired):
        process.communicate(b"-stay_open\nFalse\n", timeout=0.5)
    process.kill()
    process.wait()


def _argument_line(argument: str) -> bytes:
    line = os.fsencode(argument)
    if b"\n" in line or b"\r" in line:
        if re.search(rb"[$@]", line):
            raise Refusal("ExifTool cannot be given a name with both a line break and $ or @")
        line = b"#[CSTR]" + line.replace(b"\\", b"\\\\").replace(b"\n", b"\\n").replace(b"\r", b"\\r")
    return line + b"\n"
