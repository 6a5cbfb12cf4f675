import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * A Kafka client with default settings that produces records of 1,000 bytes, then consumes and checks them, again and
 * again. Its arguments are the rounds and the megabytes of each. A round prints the seconds that it took, and the CPU
 * seconds of the broker and the client.
 */
public final class Records {
    private static final TopicPartition PARTITION = new TopicPartition("records", 0);
    private static final byte[] FILLING = new byte[1000];

    private Records() {}

    public static void main(String[] args) throws InterruptedException, ExecutionException {
        int rounds = Integer.parseInt(args[0]);
        long each = Long.parseLong(args[1]) * 1_000_000 / FILLING.length;
        new SplittableRandom(1).nextBytes(FILLING);
        Map<String, Object> settings = Map.of("bootstrap.servers", "localhost:9092");
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
                var consumer =
                        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            producer.send(new ProducerRecord<>(PARTITION.topic(), 0, null, value(0)))
                    .get();
            consumer.assign(List.of(PARTITION));
            consumer.seek(PARTITION, 1);
            double spent = cpuSeconds();
            for (long first = 1; first < rounds * each; first += each) {
                long start = System.nanoTime();
                produce(producer, first, first + each);
                consume(consumer, first, first + each);
                double seconds = (System.nanoTime() - start) / 1e9;
                double total = cpuSeconds();
                System.out.println("round " + seconds + " " + (total - spent));
                spent = total;
            }
        }
    }

    private static void produce(KafkaProducer<byte[], byte[]> producer, long first, long end)
            throws InterruptedException, ExecutionException {
        Future<?> last = null;
        for (long number = first; number < end; number++) {
            last = producer.send(new ProducerRecord<>(PARTITION.topic(), 0, null, value(number)));
        }
        last.get();
    }

    private static void consume(KafkaConsumer<byte[], byte[]> consumer, long first, long end) {
        for (long number = first; number < end; ) {
            var records = consumer.poll(Duration.ofMinutes(1));
            if (records.isEmpty()) {
                throw new IllegalStateException("record " + number + " did not come");
            }
            for (ConsumerRecord<byte[], byte[]> record : records) {
                if (!Arrays.equals(record.value(), value(number++))) {
                    throw new IllegalStateException("the record at " + record.offset() + " is not the one produced");
                }
            }
        }
    }

    private static byte[] value(long number) {
        return ByteBuffer.wrap(FILLING.clone()).putLong(number).array();
    }

    /** The broker and the client have a process namespace to themselves. */
    private static double cpuSeconds() {
        return ProcessHandle.allProcesses()
                .mapToDouble(process ->
                        process.info().totalCpuDuration().orElse(Duration.ZERO).toNanos() / 1e9)
                .sum();
    }
}
