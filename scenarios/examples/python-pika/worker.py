"""Grants points for each payment. With --auto-ack it consumes as RabbitMQ's first tutorial does."""

import json
import os
import sys

import pika
import psycopg

AUTO_ACK = "--auto-ack" in sys.argv

db = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)


def on_payment(channel, method, properties, body):
    payment = json.loads(body)
    with db.transaction():
        inbox = db.execute("insert into inbox values (%s) on conflict do nothing", [payment["payment_id"]])
        if inbox.rowcount == 1:
            db.execute("insert into grants values (%(payment_id)s, %(points)s)", payment)
    if not AUTO_ACK:
        channel.basic_ack(method.delivery_tag)


connection = pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"]))
channel = connection.channel()
channel.basic_qos(prefetch_count=10)
channel.basic_consume(os.environ["QUEUE"], on_payment, auto_ack=AUTO_ACK)
channel.start_consuming()
