"""Seeded input files from an imaginary shop: its orders, its gateway's log and its shipments."""

import gzip
import shutil
import sys
import zlib
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from harness import BUILD

# A repeated entry is a more common one.
_STATUSES = ["paid"] * 5 + ["sent"] * 3 + ["held", "void"]
_LEVELS = ["INFO"] * 7 + ["DEBUG", "WARN", "ERROR"]
_ITEM_COUNTS = [1] * 7 + [2, 2, 4]
_COUNTRIES = ["DE", "DE", "FR", "GB", "JP", "PL", "US", "US"]
_PEOPLE = [
    ("Ann Lee", "ann"),
    ("Tom Okoro", "tom.o"),
    ("Priya Rao", "prao"),
    ("Sam Hill", "sam_h"),
    ("Eva Novak", "eva"),
    ("Omar Aziz", "omar"),
    ("Zoë Weiß", "zoe.w"),
    ("Łucja Bąk", "lucja"),
    ("佐藤 花子", "hanako"),
]
_DOMAINS = ["example.com", "example.org", "example.net"]
_NOTES = [
    "leave at the door",
    "ask {email} first",
    "ring 555-0142 on arrival",
    'mark it \\"fragile\\"',
    "café, 2ᵉ étage",
]
_SERVICES = ["cart", "checkout", "search", "stock"]
_EVENTS = ["request served", "cache miss, asking upstream", "slow reply from the database", "no match for «crème»"]
_STREETS = ["Mill Lane", "High Street", "Königsallee", "Rue de l'Église", '""The Oaks"", Park Road']
_CARRIERS = ["post", "courier", "freight"]


def cached(records: int) -> Path:
    """The folder of input files with this many records each, made first if need be."""
    # With a checksum of this file in the name, a change to the data is never hidden by the cache.
    folder = BUILD / f"data-{records}-{zlib.crc32(Path(__file__).read_bytes()):08x}"
    if not folder.exists():
        print(f"Making {records:,} records of each kind.", file=sys.stderr)
        unfinished = folder.with_suffix(".unfinished")
        write(unfinished, records)
        unfinished.rename(folder)
    return folder


def write(folder: Path, records: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in ("orders.jsonl", _orders), ("gateway.log", _log), ("shipments.csv", _shipments):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            file.writelines(lines(Random(name), records))
    with (
        (folder / "orders.jsonl").open("rb") as plain,
        gzip.GzipFile(folder / "orders.jsonl.gz", "wb", compresslevel=6, mtime=0) as compressed,
    ):
        shutil.copyfileobj(plain, compressed)


def _orders(random: Random, records: int) -> Iterator[str]:
    pick, below = random.choice, random.randrange
    for number, moment in _timeline(random, records):
        name, mailbox = pick(_PEOPLE)
        email = f"{mailbox}{below(10_000)}@{pick(_DOMAINS)}"
        items = ",".join(
            f'{{"sku":"{pick("ABCD")}{below(100, 1000)}","qty":{below(1, 6)},"price":{below(99, 9999) / 100}}}'
            for _ in range(pick(_ITEM_COUNTS))
        )
        # One weight in ten is no number, for `recover` to fail on.
        weight = below(1, 300) / 10 if below(10) else "n/a"
        note = "" if below(4) else f',"note":"{pick(_NOTES).format(email=email)}"'
        yield (
            f'{{"id":{number},"at":"{moment.isoformat()}Z","status":"{pick(_STATUSES)}",'
            f'"buyer":{{"name":"{name}","email":"{email}","country":"{pick(_COUNTRIES)}"}},'
            f'"items":[{items}],"kg":"{weight}"{note}}}\n'
        )


def _log(random: Random, records: int) -> Iterator[str]:
    pick, below = random.choice, random.randrange
    for _, moment in _timeline(random, records):
        yield (
            f"{moment.isoformat()}Z {pick(_LEVELS)} [{pick(_SERVICES)}]"
            f" client=10.{below(256)}.{below(256)}.{below(256)} trace={random.getrandbits(64):016x}"
            f" took={below(1, 9000) / 10}ms {pick(_EVENTS)}\n"
        )


def _shipments(random: Random, records: int) -> Iterator[str]:
    pick, below = random.choice, random.randrange
    yield "order,recipient,address,country,carrier,parcels,cost,booked,delivered\n"
    for number, moment in _timeline(random, records):
        delivered = moment + timedelta(seconds=below(3600, 500_000))
        yield (
            f'{number},{pick(_PEOPLE)[0]},"{pick(_STREETS)}, {below(1, 200)}",{pick(_COUNTRIES)},{pick(_CARRIERS)},'
            f"{below(1, 5)},{below(300, 6000) / 100:.2f},{moment.isoformat()}+01:00,{delivered:%d/%m/%Y %H:%M:%S}\n"
        )


def _timeline(random: Random, records: int) -> Iterator[tuple[int, datetime]]:
    # No time repeats, which would flatter a cache. A million records span both changes of daylight saving time.
    moment = datetime(2026, 3, 1)
    for number in range(1, records + 1):
        moment += timedelta(seconds=random.randrange(1, 50))
        yield number, moment
