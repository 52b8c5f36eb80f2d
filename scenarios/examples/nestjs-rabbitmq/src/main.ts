// Grants points for each payment. Nest's RabbitMQ transport has `noAck: true` unless it is told otherwise, so the broker
// forgets a message as it sends it. With MANUAL_ACK=1 the handler acks when its transaction has committed.
import { Controller, Logger, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Ctx, EventPattern, Payload, RmqContext, Transport, type MicroserviceOptions } from '@nestjs/microservices';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Column, DataSource, Entity, PrimaryColumn, PrimaryGeneratedColumn } from 'typeorm';

const manualAck = process.env.MANUAL_ACK === '1';

interface Payment {
  id: string;
  points: number;
}

@Entity('inbox')
class InboxEntry {
  @PrimaryColumn() paymentId!: string;
}

@Entity('grants')
class Grant {
  @PrimaryGeneratedColumn() id!: number;
  @Column() paymentId!: string;
  @Column() points!: number;
}

@Controller()
class PaymentsController {
  private readonly logger = new Logger(PaymentsController.name);

  constructor(private readonly db: DataSource) {}

  @EventPattern('payment.succeeded')
  async onPayment(@Payload() payment: Payment, @Ctx() context: RmqContext) {
    try {
      await this.grant(payment);
      if (manualAck) context.getChannelRef().ack(context.getMessage());
    } catch (error) {
      this.logger.error(error);
      if (manualAck) context.getChannelRef().nack(context.getMessage());
    }
  }

  private grant({ id: paymentId, points }: Payment) {
    return this.db.transaction(async (manager) => {
      const insert = manager.createQueryBuilder().insert().into(InboxEntry).values({ paymentId });
      const { raw: inserted } = await insert.orIgnore().returning('*').execute();
      if (inserted.length > 0) await manager.save(Grant, { paymentId, points });
    });
  }
}

@Module({
  imports: [
    TypeOrmModule.forRoot({
      type: 'postgres',
      url: process.env.DATABASE_URL,
      entities: [InboxEntry, Grant],
      synchronize: true,
    }),
  ],
  controllers: [PaymentsController],
})
class AppModule {}

const app = await NestFactory.createMicroservice<MicroserviceOptions>(AppModule, {
  transport: Transport.RMQ,
  options: {
    urls: [process.env.AMQP_URL!],
    queue: 'payments',
    queueOptions: { durable: true },
    ...(manualAck && { noAck: false, prefetchCount: 10 }),
  },
});
app.enableShutdownHooks();
await app.listen();
