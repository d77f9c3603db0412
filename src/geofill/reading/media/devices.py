"""Gives each camera one name that a person can type."""

import re

import polars as pl

_COMPANY = re.compile(
    r"[ ,]+(corp|co\b|inc\b|ltd|company|imaging|computer|electr|techwin|systems|camera|optical).*", re.I
)
_SPELLINGS = {
    **{name.upper(): name for name in ("GoPro", "DJI", "HTC", "LG", "JVC", "FLIR", "OnePlus", "HP", "ZTE", "TCL")},
    "EASTMAN KODAK": "Kodak",
    "LGE": "LG",
    "OM DIGITAL SOLUTIONS": "OM",
    "HMD GLOBAL": "HMD",
    "HEWLETT-PACKARD": "HP",
}


def device_name(make: str | None, model: str | None) -> str | None:
    """`NIKON CORPORATION` and `NIKON D70` give `Nikon D70`."""
    maker, words = _maker(make), (model or "").split()
    if words and words[0].casefold() in (*maker.casefold().split(), "pentax", "nokia"):
        maker = _maker(words.pop(0))
    # `=` and `@` separate the parts of --clock.
    return " ".join(re.sub(r"[=@\x00-\x1f]", " ", " ".join([maker, *words])).split()) or None


def _maker(make: str | None) -> str:
    name = _COMPANY.sub("", make or "")
    return _SPELLINGS.get(name.upper(), name.title() if name.isupper() or name.islower() else name)


def with_devices(files: pl.DataFrame) -> pl.DataFrame:
    """Adds `device`, from `make`, `model`, `serial` and `directory`."""
    kinds = files.select("make", "model").unique().sort("make", "model").rows()
    spelling: dict[str, str] = {}  # a camera's videos and stills differ in letter case
    names = [(name := device_name(*kind)) and spelling.setdefault(name.casefold(), name) for kind in kinds]
    rows = [(*kind, name, _maker(kind[0])) for kind, name in zip(kinds, names, strict=True)]
    known = pl.DataFrame(rows, dict.fromkeys(("make", "model", "device", "maker"), pl.String), orient="row")
    files = files.join(known, on=["make", "model"], how="left", nulls_equal=True, maintain_order="left")

    files = _with_video_devices(files)
    serial = pl.col("serial").str.strip_chars_start("0").replace("", None)
    several = serial.drop_nulls().n_unique().over("device") > 1
    with_serial = pl.when(several).then(pl.format("{} #{}", "device", serial))
    return files.with_columns(device=pl.coalesce(with_serial, "device")).drop("maker")


def _with_video_devices(files: pl.DataFrame) -> pl.DataFrame:
    """A video that names no model is from the one camera of its maker, or whose stills beside it are named alike."""
    lacks_model = (pl.col("media") == "video") & pl.col("model").is_null() & pl.col("origin").is_null()
    if not files.select(lacks_model.any()).item():
        return files
    named = pl.col("device").filter(pl.col("model").is_not_null())
    only = pl.when(named.n_unique() == 1).then(named.first())
    pattern = pl.col("name").str.extract(r"^(\D*\d+)").str.replace("^(VID|MVI)", "IMG").str.replace_all(r"\d", "0")
    guess = (
        pl.when(pl.col("make").is_not_null())
        .then(pl.coalesce(only.over("maker", "directory"), only.over("maker"), "device"))
        .when(pl.col("pattern").is_not_null())
        .then(only.over("pattern", "directory"))
    )
    return files.with_columns(pattern=pattern).with_columns(device=pl.when(lacks_model).then(guess).otherwise("device"))
