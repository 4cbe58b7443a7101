"""Whether an exam has anything to hear."""

import re

from sqlalchemy import Connection, or_, select

from cutline.db.database import off_loop
from cutline.db.sized_cache import SizedCache
from cutline.db.tables.banks import item_versions
from cutline.services.banks import media
from cutline.services.banks.item_versions import ITEMS_PER_READ
from cutline.services.exams import versions
from cutline.services.exams.versions import Version

_PLAYER = re.compile(r"<(audio|video) [^>]*?media/([0-9a-f]{64})")
# An MP4 track's handler, or a WebM track's codec.
_SOUND_TRACK = re.compile(rb"hdlr\0{4}(?:\0{4}|mhlr)soun|A_(?:OPUS|VORBIS|AAC|MPEG/|PCM/|FLAC)")
# A film lists its tracks at one of its ends.
_END_BYTES = 2 * 2**20

_cache = SizedCache[bool](2**18)


def has_sound(conn: Connection, version_id: str) -> bool:
    if (known := _cache.get(version_id)) is not None:
        return known
    return _cache.add(version_id, _find(conn, versions.load(conn, version_id)))


def _find(conn: Connection, version: Version) -> bool:
    ids, content = list(version.blueprint.items.values()), item_versions.c.content
    with_player = select(content).where(or_(content.contains("<audio"), content.contains("<video")))
    films = set()
    for start in range(0, len(ids), ITEMS_PER_READ):
        some = item_versions.c.id.in_(ids[start : start + ITEMS_PER_READ])
        for stored in conn.scalars(with_player.where(some)).all():
            for tag, digest in _PLAYER.findall(stored):
                if tag == "audio":
                    return True
                films.add(digest)
    return any(_has_sound_track(conn, digest) for digest in films)


def _has_sound_track(conn: Connection, digest: str) -> bool:
    size, ends = media.get(conn, digest).size, bytearray()
    for start, stop in ((0, min(size, _END_BYTES)), (max(_END_BYTES, size - _END_BYTES), size)):
        while start < stop:
            data = media.part(conn, digest, start, stop)
            ends += data
            start += len(data)
    return off_loop(_SOUND_TRACK.search, ends) is not None
