"""What needs version 3 of zarr-python. The tests run it in the Python that scripts/test makes for that.

zarr_3.py write FOLDER  makes a store of FOLDER/values.npy for each of FORMS, with the attributes of FOLDER/ome.json
zarr_3.py read STORE    saves its first level as STORE.npy, and prints its attributes and its shards
"""

import json
import sys
from pathlib import Path

import numpy as np
import zarr
from zarr.codecs import BloscCodec, BytesCodec, Crc32cCodec, GzipCodec, ShardingCodec, TransposeCodec

CHUNKS = (1, 1, 5, 7, 8)
SHARDS = (2, 1, 10, 7, 16)
FORMS = {
    "default": {"chunks": CHUNKS},
    "sharded": {"chunks": CHUNKS, "shards": SHARDS, "compressors": BloscCodec(cname="lz4", shuffle="bitshuffle")},
    "index_first": {
        "chunks": SHARDS,
        "serializer": ShardingCodec(chunk_shape=CHUNKS, index_location="start", index_codecs=[BytesCodec()]),
        "compressors": None,
    },
    "transposed": {"chunks": (2, 2, 5, 7, 8), "filters": TransposeCodec(order=(3, 0, 4, 2, 1))},
    "checked": {"chunks": CHUNKS, "serializer": BytesCodec(endian="big"), "compressors": [GzipCodec(), Crc32cCodec()]},
    "dots": {"chunks": CHUNKS, "compressors": None, "chunk_key_encoding": {"name": "v2", "separator": "."}},
}

command, path = sys.argv[1], Path(sys.argv[2])
if command == "write":
    values, attributes = np.load(path / "values.npy"), json.loads((path / "ome.json").read_text())
    for name, options in FORMS.items():
        group = zarr.create_group(path / f"{name}.zarr", attributes=attributes)
        group.create_array("0", shape=values.shape, dtype=values.dtype, fill_value=7, **options)[:] = values
else:
    group = zarr.open_group(path, mode="r")
    np.save(f"{path}.npy", group["0"][:])
    print(json.dumps({"attributes": dict(group.attrs), "shards": group["0"].shards}))
