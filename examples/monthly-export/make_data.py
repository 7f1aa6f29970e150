"""Writes the example's database and its orders: make_data.py [ROWS]."""

import sqlite3
import sys
from contextlib import closing

with closing(sqlite3.connect("shop.db")) as database:
    database.executescript("""
        drop table if exists contacts;
        create table contacts (role text, email text);
        insert into contacts values ('auditor', 'audit@example.com');
    """)

with open("orders.csv", "w", encoding="utf-8") as orders:
    orders.write("id,email,cents\n")
    rows = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    orders.writelines(f"{n},u{n % 5000}@example.com,{n * 37 % 10_000}\n" for n in range(rows))
