import java.sql.SQLException;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;

/** The same as a batch listener of Spring for Apache Kafka, whose DefaultErrorHandler commits and seeks. */
public class Spring {
  public static void main(String[] args) throws SQLException {
    var points = new Points();
    BatchMessageListener<String, String> listener =
        records -> {
          for (var record : records) {
            try {
              points.grant(record);
            } catch (SQLException error) {
              throw new BatchListenerFailedException("No points were granted", error, record);
            }
          }
        };
    var properties = new ContainerProperties(Points.TOPIC);
    properties.setMessageListener(listener);
    properties.setPollTimeout(100);
    var container = new KafkaMessageListenerContainer<>(new DefaultKafkaConsumerFactory<>(Points.SETTINGS), properties);
    container.setCommonErrorHandler(new DefaultErrorHandler());
    container.start();
  }
}
