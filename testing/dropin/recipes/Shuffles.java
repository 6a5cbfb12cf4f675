import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * A Spark job that shuffles seeded records between two executors, again and again, and checks what arrives. Its
 * arguments are the rounds and the megabytes of each. A round prints the seconds that it took, and the CPU seconds of the executors.
 */
public final class Shuffles {
    private static final int PARTITIONS = 8;
    private static final int RECORD_BYTES = 10_000;

    private Shuffles() {}

    public static void main(String[] args) {
        int rounds = Integer.parseInt(args[0]);
        int each = Integer.parseInt(args[1]) * (1_000_000 / RECORD_BYTES) / PARTITIONS;
        var partitions = IntStream.range(0, PARTITIONS).boxed().toList();
        long expected = partitions.stream()
                .mapToLong(partition -> checksum(records(partition, each)))
                .sum();
        SparkConf settings = new SparkConf()
                .setAppName("shuffles")
                .set("spark.executor.cores", "1")
                .set("spark.cores.max", "2")
                .set("spark.scheduler.minRegisteredResourcesRatio", "1")
                .set("spark.scheduler.maxRegisteredResourcesWaitingTime", "5min")
                .set("spark.task.maxFailures", "1")
                .set("spark.stage.maxConsecutiveAttempts", "1")
                .set("spark.shuffle.io.maxRetries", "0")
                .set("spark.ui.enabled", "false");
        try (var spark = new JavaSparkContext(settings)) {
            double spent = 0;
            for (int round = 0; round < rounds; round++) {
                long start = System.nanoTime();
                long found = spark.parallelize(partitions, PARTITIONS)
                        .flatMapToPair(partition -> records(partition, each))
                        .partitionBy(new HashPartitioner(PARTITIONS))
                        .mapPartitions(records -> List.of(checksum(records)).iterator())
                        .reduce(Long::sum);
                double seconds = (System.nanoTime() - start) / 1e9;
                if (found != expected) {
                    throw new IllegalStateException("the checksum is " + found + ", and should be " + expected);
                }
                double total = executorSeconds();
                System.out.println("round " + seconds + " " + (total - spent));
                spent = total;
            }
        }
    }

    private static Iterator<Tuple2<Integer, byte[]>> records(int partition, int count) {
        var random = new SplittableRandom(partition);
        return IntStream.range(0, count)
                .mapToObj(index -> {
                    byte[] value = new byte[RECORD_BYTES];
                    random.nextBytes(value);
                    return new Tuple2<>(partition * count + index, value);
                })
                .iterator();
    }

    /** It does not depend on the records' order. */
    private static long checksum(Iterator<Tuple2<Integer, byte[]>> records) {
        long sum = 0;
        while (records.hasNext()) {
            Tuple2<Integer, byte[]> record = records.next();
            var crc = new CRC32C();
            crc.update(record._2());
            sum += crc.getValue() * (record._1() + 1);
        }
        return sum;
    }

    /** The job has a process namespace to itself, so every executor in sight is its own. */
    private static double executorSeconds() {
        double[] each = ProcessHandle.allProcesses()
                .map(ProcessHandle::info)
                .filter(info -> info.commandLine().orElse("").contains("CoarseGrainedExecutorBackend"))
                .mapToDouble(
                        info -> info.totalCpuDuration().orElse(Duration.ZERO).toNanos() / 1e9)
                .toArray();
        if (each.length != 2) {
            throw new IllegalStateException("there are " + each.length + " executors, and should be 2");
        }
        return each[0] + each[1];
    }
}
