# SPDX-License-Identifier: GPL-3.0-or-later
"""A small Flask service: each request queries SQLite, and renders a page."""

import json
import sqlite3

from flask import Flask, render_template_string, request

PAGE = """<table>{% for order in orders %}
<tr><td>{{ order.id }}<td>{{ order.customer | title }}<td>{{ "%.2f" | format(order.total) }}
{% endfor %}</table><script>const orders = {{ encoded }}</script>"""

app = Flask(__name__)
database = sqlite3.connect(":memory:")
database.row_factory = sqlite3.Row
database.execute("create table orders (id integer primary key, customer text, total real)")
database.executemany(
    "insert into orders values (?, ?, ?)",
    ((number, f"customer {number % 97}", number * 1.25) for number in range(2000)),
)


def find_orders(customer: str) -> list[dict[str, object]]:
    rows = database.execute("select * from orders where customer = ?", [f"customer {customer}"])
    return [dict(row) for row in rows]


def list_orders() -> str:
    orders = find_orders(request.args["customer"])
    return str(render_template_string(PAGE, orders=orders, encoded=json.dumps(orders)))


app.add_url_rule("/orders", view_func=list_orders)
