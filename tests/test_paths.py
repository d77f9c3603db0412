from hypothesis import given
from hypothesis import strategies as st

from geofill.core.paths import path_to_text, text_to_path

pieces = st.sampled_from([b"\\", b"x{", b"e9", b"5c", b"41", b"}", b"\xe9", b"\xff", "é".encode(), b"\n", b"\\x{e9}"])


@given(st.lists(pieces | st.binary(max_size=3)).map(b"".join))
def test_any_name_survives_as_utf8_text(raw):
    name = raw.decode(errors="surrogateescape")
    assert text_to_path(path_to_text(name).encode().decode()) == name


def test_ordinary_names_are_left_alone():
    assert path_to_text(r"C:\Fotos\xmas\café.jpg") == r"C:\Fotos\xmas\café.jpg"
