// The same handler in NestJS. Its decorators are called as functions, so that this runs without a compiler.
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { EventPattern, Transport } from '@nestjs/microservices';
import { grantOnce } from '../../consumers/database.js';

const { BROKER_URL, BROKER_SOURCE, BROKER_GROUP } = process.env;

class Payments {
  onPayment(event) {
    return grantOnce(event.id);
  }
}
const onPayment = Object.getOwnPropertyDescriptor(Payments.prototype, 'onPayment');
EventPattern(BROKER_SOURCE)(Payments.prototype, 'onPayment', onPayment);
Controller()(Payments);

class App {}
Module({ controllers: [Payments] })(App);

const options = { client: { brokers: BROKER_URL.split(',') }, consumer: { groupId: BROKER_GROUP } };
const app = await NestFactory.createMicroservice(App, { transport: Transport.KAFKA, options });
await app.listen();
