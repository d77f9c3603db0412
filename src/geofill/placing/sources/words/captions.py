"""The text of items, without what a camera or a file manager wrote."""

import polars as pl

from geofill.gazetteer.spelling import tidy

FIELDS = {
    "title": "its caption says",
    "description": "its description says",
    "tags": "it is tagged",
    "folder": "its folder is called",
}
"""The columns that hold words, and how a reason quotes each."""
TAGS, FOLDER = 2, 3

_LONGEST = 2_000  # characters read of one field

_BOILERPLATE = (
    r"(?i-u:olympus digital camera|(konica )?minolta (digital camera|dsc)|kodak digital still camera|sony dsc"
    r"|(samsung|sanyo|benq) (digital camera|camera pictures|csc)|digital (still ?)?camera|exif_jpeg_\w+"
    r"|(created|processed|edited|made) (with|by|in) (the )?(gimp|vsco\w*|snapseed|photoshop|lightroom)"
    r"|lead technologies inc|whatsapp (image|video)|screen ?shot|camera roll|untitled|\bdefault\b"
    r"|\b(https?://|www\.)[!-~]+|&[a-z]+;|\.(jpe?g|png|hei[cf]|tiff?|dng|nef|cr[23w]|arw|mov|mp4|avi)\b"
    r"|(\b|_)(img[a-z]?|dsc[a-z]?|[cr]img|pict|pxl|dji|gopr|mvi|vid|mg|sam|hpim|imag|pano|dcim|image|photo|picture|p)"
    r"[ _-]?\d+|\b[a-z]+:[a-z]+=[!-+\--~]*)|<[a-z/][^>]*>"
)

_PLAIN_FOLDERS = (
    r"(?i)^(dcim|\d{3}[a-z_]{3,5}\d*|camera( uploads)?|(my |google |icloud )?(photos?|pictures?|pics|images?|videos?)"
    r"|fotos?|bilder|movies|desktop|documents|downloads?|dropbox|onedrive|takeout|library|originals?|masters|raw|jpe?g"
    r"|exports?|imports?|edit(s|ed)|backups?|archive|albums?|(un)?sorted|misc|new folder|te?mp|media|mobile|phone"
    r"|photos from|home|users|volumes|mnt|.*\.photoslibrary)[ _\-\d()]*$"
)
# "Italienurlaub" and "visitportugal" are two words each.
_TRIP = "roadtrip|trip|tour|holidays?|vacation|photos|pics|fotos|bilder|urlaub|rundreise|reise|ferien|vakantie|reis"
_JOINED_SUFFIX, _JOINED_PREFIX = (
    rf"(\p{{L}}{{4,}}?)((?:{_TRIP})(?:\P{{L}}|$))",
    r"\b((?i:visit|tripto|roadtrip))(\p{L}{4,})",
)
_HOME = r"(?i)(?:^|[/\\])(?:home|users|documents and settings)[/\\]([^/\\]+)"


def has_text(items: pl.DataFrame) -> pl.Series:
    given = [pl.col(field).is_not_null() for field in FIELDS if field in items.columns]
    return items.select(pl.any_horizontal(pl.repeat(False, pl.len()), *given)).to_series()


def captions(items: pl.DataFrame) -> pl.DataFrame:
    """One row for each text: `row` in `items`, `field` as a place in `FIELDS`, and `text`, ready for `spell`."""
    texts = [
        items.select(
            row=pl.int_range(pl.len()),
            field=pl.lit(number, pl.UInt8),
            text=_informative_folders(items) if number == FOLDER else pl.col(field).cast(pl.String),
        ).drop_nulls()
        for number, field in enumerate(FIELDS)
        if field in items.columns
    ]
    return pl.concat(texts).with_columns(
        text=tidy(pl.col("text").str.head(_LONGEST)).str.replace_all(_BOILERPLATE, ",")
    )


def root_folder(items: pl.DataFrame) -> pl.DataFrame:
    """A row with the `folder` that all the items are in; no row if there is none."""
    folders = items["folder"].cast(pl.String) if "folder" in items.columns else pl.Series("folder", [], pl.String)
    roots = folders.unique().str.extract(r"^([^/]*)").unique()
    return roots.head(int(len(roots) == 1)).to_frame()


def _informative_folders(items: pl.DataFrame) -> pl.Series:
    """A home folder bears a person's name, and many people are called Sydney or Florence."""
    where = pl.col("path").cast(pl.String) if "path" in items.columns else pl.lit(None, pl.String)
    folders = items.select(pl.col("folder").cast(pl.String), home=pl.coalesce(where, "folder").str.extract(_HOME))
    part = pl.col("part")
    kept = (
        folders.unique()
        .with_columns(part=pl.col("folder").str.split("/"))
        .explode("part")
        .filter(part.ne_missing(pl.col("home")), ~part.str.contains(_PLAIN_FOLDERS))
        .group_by("folder", "home")
        .agg(part.str.join("/").str.replace_all(_JOINED_SUFFIX, "$1 $2").str.replace_all(_JOINED_PREFIX, "$1 $2"))
    )
    return folders.join(kept, on=["folder", "home"], how="left", nulls_equal=True, maintain_order="left")["part"]
