"""What other programs call each column, in the form of `raw.key_of`. An earlier name wins over a later one."""

LAT = (
    *("lat", "latitude", "gpslatitude", "gpslat", "decimallatitude", "latitudens", "latdeg", "positionlat"),
    *("poslat", "latitudedeg", "latitudedegrees", "latdd"),
)
LON = (
    *("lon", "longitude", "lng", "long", "gpslongitude", "gpslon", "decimallongitude", "longitudeew", "londeg"),
    *("positionlong", "longtitude", "poslon", "poslong", "longitudedeg", "longitudedegrees", "londd"),
)
NORTH_SOUTH = ("ns", "gpslatituderef", "latituderef", "latref")
EAST_WEST = ("ew", "gpslongituderef", "longituderef", "lonref")
ACCURACY = ("accuracym", "accuracy", "horizontalaccuracy", "gpshpositioningerror", "accuracymeters", "acc")
ALTITUDE = ("altitudem", "altitude", "elevation", "ele", "alt", "height", "gpsaltitude", "posalt")

DATE = ("date", "utcdate", "localdate", "gpsdatestamp", "gpsdate")
TIME = ("time", "utctime", "timeutc", "localtime", "gpstimestamp", "gpstime")
TAKEN = (
    *("taken", "datetaken", "takenat", "takendate", "timetaken", "subsecdatetimeoriginal", "datetimeoriginal"),
    *("capturetime", "capturedat", "capturedate", "phototakentime", "datetimeutc", "datetime", "timestamp"),
    *("gpsdatetime", "createdate", "creationdate", "utc", "timestampms", "timestamputc", "datetimelocal"),
)
OFFSET = ("offsettimeoriginal", "utcoffset")

# Only tracks have these.
LAT_E7, LON_E7 = ("latitudee7", "late7", "centerlate7"), ("longitudee7", "lnge7", "lone7", "centerlnge7")
LAT_LON = ("latlng", "latlon", "latlong", "point", "placelocation", "coordinates")
START_LAT, START_LON = ("startlat", "startlatitude"), ("startlon", "startlng", "startlongitude")
END_LAT, END_LON = ("endlat", "endlatitude"), ("endlon", "endlng", "endlongitude")
START = (
    *("starttime", "starttimestamp", "starttimestampms", "startdatetime", "startedat", "start", "begin", "begintime"),
    *("timestart", "arrival", "arrivaltime", "arrived", "arrivedat", "from"),
)
END = (
    *("endtime", "endtimestamp", "endtimestampms", "enddatetime", "endedat", "end", "until", "timeend", "departure"),
    *("departuretime", "departed", "departedat", "left", "to"),
)
START_DATE, END_DATE = ("startdate",), ("enddate",)

TEXT = {
    "id": ("id", "photoid", "imageid", "imgid", "videoid", "mediaid", "itemid", "uuid", "hash"),
    "path": ("path", "filepath", "sourcefile", "imagepath", "file", "filename"),
    "user": ("user", "userid", "owner", "ownerid", "usernsid", "nsid", "username", "ownername", "photographer"),
    "device": ("device", "camera", "capturedevice", "cameramodel", "model"),
    "source": ("source",),
    "title": ("title", "headline"),
    "description": ("description", "caption", "imagedescription", "desc"),
    "tags": ("tags", "usertags", "keywords", "subject", "tag"),
    "node": ("node",),
    "media": ("media", "mediatype"),
    "origin": ("origin",),
    "shot": ("shot",),
    "problem": ("problem",),
}
RUN_KEY = "hash"
"""MediaEval names an item by this column, where a table has it."""

VECTOR_LENGTHS = {"cedd": 144, "hmp": 6075, "embedding": None}
OF_ESTIMATES = ("status", "radiusm", "evidence")

KNOWN = frozenset(
    (
        *(*LAT, *LON, *NORTH_SOUTH, *EAST_WEST, *ACCURACY, *DATE, *TIME, *TAKEN, *OFFSET, "x", "y", "rank"),
        *(*LAT_E7, *LON_E7, *LAT_LON, *START_LAT, *START_LON, *END_LAT, *END_LON, *START, *END),
        *(*START_DATE, *END_DATE),
        *(*VECTOR_LENGTHS, *OF_ESTIMATES, *(name for names in TEXT.values() for name in names)),
    )
)
