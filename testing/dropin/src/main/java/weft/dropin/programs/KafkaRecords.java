package weft.dropin.programs;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import kafka.Kafka;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A Kafka broker that keeps its data in the current directory, and a producer and consumer. */
public final class KafkaRecords {
    private static final int RECORDS = 5000;
    private static final String BROKER = """
            process.roles=broker,controller
            node.id=1
            listeners=PLAINTEXT://HOST:BROKER_PORT,CONTROLLER://HOST:CONTROLLER_PORT
            advertised.listeners=PLAINTEXT://HOST:BROKER_PORT
            controller.listener.names=CONTROLLER
            controller.quorum.voters=1@HOST:CONTROLLER_PORT
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            group.initial.rebalance.delay.ms=0
            log.cleaner.enable=false
            log.dirs=data
            log.segment.bytes=67108864
            log.retention.bytes=67108864
            log.retention.check.interval.ms=1000
            log.segment.delete.delay.ms=0
            log.initial.task.delay.ms=0
            """;

    private KafkaRecords() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            serve();
        }
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                Programs.HOST.getHostAddress() + ":" + args[0],
                "group.id",
                "readers",
                "auto.offset.reset",
                "earliest");
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            producer.send(new ProducerRecord<>("records", Programs.payload(0))).get();
            List<Future<RecordMetadata>> receipts = new ArrayList<>();
            for (int i = 1; i < RECORDS; i++) {
                receipts.add(producer.send(new ProducerRecord<>("records", Programs.payload(i))));
            }
            for (Future<RecordMetadata> receipt : receipts) {
                receipt.get();
            }
        }
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.subscribe(List.of("records"));
            for (int next = 0; next < RECORDS; ) {
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
                    Programs.expect(Programs.payload(next++), record.value());
                }
            }
        }
        Programs.succeed();
    }

    private static void serve() throws Exception {
        int port;
        String settings;
        try (ServerSocket broker = new ServerSocket(0, 0, Programs.HOST);
                ServerSocket controller = new ServerSocket(0, 0, Programs.HOST)) {
            port = broker.getLocalPort();
            settings = BROKER.replace("HOST", Programs.HOST.getHostAddress())
                    .replace("BROKER_PORT", "" + port)
                    .replace("CONTROLLER_PORT", "" + controller.getLocalPort());
        }
        String file = Files.writeString(Path.of("server.properties"), settings).toString();
        Programs.expect(
                0,
                StorageTool.execute(new String[] {"format", "-t", "MkU3OEVBNTcwNTJENDM2Qk", "-c", file}, System.err));
        Thread broker = Thread.ofPlatform().start(() -> Kafka.main(new String[] {file}));
        while (!accepts(port)) {
            broker.join(100);
        }
        Programs.serve(port);
    }

    private static boolean accepts(int port) {
        try (Socket _ = new Socket(Programs.HOST, port)) {
            return true;
        } catch (IOException notYet) {
            return false;
        }
    }
}
