import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;

/** On an error it commits what came before the failed record, and seeks back to it. --mended seeks first. */
public class Plain {
  public static void main(String[] args) throws SQLException {
    boolean mended = List.of(args).contains("--mended");
    var points = new Points();
    var consumer = new KafkaConsumer<String, String>(Points.SETTINGS);
    consumer.subscribe(List.of(Points.TOPIC));
    while (true) {
      var records = consumer.poll(Duration.ofMillis(100));
      for (var partition : records.partitions()) {
        var failed = handle(points, records.records(partition));
        if (failed == null) {
          consumer.commitAsync(Map.of(partition, records.nextOffsets().get(partition)), null);
          continue;
        }
        try {
          recover(consumer, partition, failed.offset(), mended);
        } catch (RebalanceInProgressException error) {
          System.err.println(error);
        }
      }
    }
  }

  /** Gives the first record that fails. */
  private static ConsumerRecord<String, String> handle(Points points, List<ConsumerRecord<String, String>> records) {
    for (var record : records) {
      try {
        points.grant(record);
      } catch (SQLException error) {
        System.err.println(error);
        return record;
      }
    }
    return null;
  }

  private static void recover(KafkaConsumer<?, ?> consumer, TopicPartition partition, long offset, boolean seekFirst) {
    if (seekFirst) consumer.seek(partition, offset);
    consumer.commitSync(Map.of(partition, new OffsetAndMetadata(offset)));
    if (!seekFirst) consumer.seek(partition, offset);
  }
}
