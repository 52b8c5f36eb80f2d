"""Grants points for each payment.

librdkafka commits offsets every five seconds, from a thread of its own. By default it stores a message's offset for that
as soon as poll() returns it. With --store-after-work, the offset is stored only when the points are granted.
"""

import json
import os
import signal
import sys

import psycopg2
from confluent_kafka import Consumer, KafkaException

STORE_AFTER_WORK = "--store-after-work" in sys.argv

db = psycopg2.connect(os.environ["DATABASE_URL"])


def grant(payment):
    with db, db.cursor() as cursor:
        cursor.execute("insert into inbox values (%(payment_id)s) on conflict do nothing", payment)
        if cursor.rowcount == 1:
            cursor.execute("insert into grants values (%(payment_id)s, %(points)s)", payment)


def stop(signum, frame):
    global running
    running = False


running = True
signal.signal(signal.SIGTERM, stop)

config = {
    "bootstrap.servers": os.environ["KAFKA_BROKERS"],
    "group.id": os.environ["KAFKA_GROUP"],
    "auto.offset.reset": "earliest",
}
if STORE_AFTER_WORK:
    config["enable.auto.offset.store"] = False

consumer = Consumer(config)
consumer.subscribe([os.environ["KAFKA_TOPIC"]])
try:
    while running:
        message = consumer.poll(0.1)
        if message is None:
            continue
        if message.error():
            raise KafkaException(message.error())
        grant(json.loads(message.value()))
        if STORE_AFTER_WORK:
            consumer.store_offsets(message)
finally:
    consumer.close()
