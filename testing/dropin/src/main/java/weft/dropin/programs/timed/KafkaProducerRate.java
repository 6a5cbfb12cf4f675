package weft.dropin.programs.timed;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.tools.ProducerPerformance;
import weft.dropin.programs.KafkaRecords;
import weft.dropin.programs.Programs;

/** Kafka's own producer benchmark, with records of 1,000 bytes. */
public final class KafkaProducerRate {
    private static final Pattern SUMMARY = Pattern.compile("sent, ([\\d.]+) records/sec.*99\\.9th");
    private static final int RECORDS = 100_000;

    private KafkaProducerRate() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            KafkaRecords.main(args);
        }
        Locale.setDefault(Locale.ROOT);
        Rounds.warmUp(4 * Rounds.WARM_SECONDS, () -> run(args[0]));
        Rounds.offer("records_per_second", () -> run(args[0]));
    }

    private static double run(String port) throws Exception {
        PrintStream out = System.out;
        ByteArrayOutputStream report = new ByteArrayOutputStream();
        System.setOut(new PrintStream(report, true, StandardCharsets.UTF_8));
        ProducerPerformance.main(("--topic rate --record-size 1000 --throughput -1 --num-records " + RECORDS
                        + " --producer-props bootstrap.servers=" + Programs.HOST.getHostAddress() + ":" + port)
                .split(" ", -1));
        System.setOut(out);
        Matcher summary = SUMMARY.matcher(report.toString(StandardCharsets.UTF_8));
        if (!summary.find()) {
            throw new IOException("the benchmark gave no summary");
        }
        return Double.parseDouble(summary.group(1));
    }
}
