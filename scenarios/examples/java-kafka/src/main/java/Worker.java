import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.json.JSONObject;

/**
 * Grants points for each payment, with the client's default settings: a later poll() commits what an earlier one
 * returned, so after a crash the last records come again. With --inbox they are recognised.
 */
public class Worker {
  public static void main(String[] args) throws SQLException {
    boolean useInbox = List.of(args).contains("--inbox");

    var settings = new Properties();
    settings.put("bootstrap.servers", System.getenv("KAFKA_BROKERS"));
    settings.put("group.id", System.getenv("KAFKA_GROUP"));
    var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    consumer.subscribe(List.of(System.getenv("KAFKA_TOPIC")));

    var db = DriverManager.getConnection(System.getenv("JDBC_URL"), System.getenv("DB_USER"), System.getenv("DB_PASSWORD"));
    db.setAutoCommit(false);

    // An exception ends the process. The consumer is not closed first, since close() would commit the whole batch.
    while (true) {
      for (var record : consumer.poll(Duration.ofMillis(100))) {
        var payment = new JSONObject(record.value());
        String id = payment.getString("payment_id");
        if (!useInbox || update(db, "insert into inbox values (?) on conflict do nothing", id) == 1) {
          update(db, "insert into grants values (?, ?)", id, payment.getInt("points"));
        }
        db.commit();
      }
    }
  }

  private static int update(Connection db, String sql, Object... values) throws SQLException {
    try (var statement = db.prepareStatement(sql)) {
      for (int i = 0; i < values.length; i++) {
        statement.setObject(i + 1, values[i]);
      }
      return statement.executeUpdate();
    }
  }
}
