import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.json.JSONObject;

/** What both consumers have in common: their settings, and a handler that is safe to repeat. */
class Points {
  static final String TOPIC = System.getenv("BROKER_SOURCE");

  /** A cooperative member goes on handling records while it joins again, and keeps its position afterwards. */
  static final Map<String, Object> SETTINGS =
      Map.of(
          "bootstrap.servers", System.getenv("BROKER_URL"),
          "group.id", System.getenv("BROKER_GROUP"),
          "key.deserializer", StringDeserializer.class,
          "value.deserializer", StringDeserializer.class,
          "partition.assignment.strategy", CooperativeStickyAssignor.class.getName(),
          "enable.auto.commit", false,
          "max.poll.records", 2,
          "heartbeat.interval.ms", 100,
          "fetch.max.wait.ms", 100);

  private static final String GRANT_ONCE =
      "with new as (insert into inbox (id) values (?) on conflict do nothing returning id) "
          + "insert into grants (payment_id, points) select id, 10 from new";

  private final Connection db;

  Points() throws SQLException {
    db = DriverManager.getConnection(System.getenv("JDBC_URL"), System.getenv("DB_USER"), System.getenv("DB_PASSWORD"));
  }

  void grant(ConsumerRecord<String, String> record) throws SQLException {
    try (var statement = db.prepareStatement(GRANT_ONCE)) {
      statement.setString(1, new JSONObject(record.value()).getString("id"));
      statement.executeUpdate();
    }
  }
}
