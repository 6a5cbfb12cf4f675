package weft.bench.trial;

import java.io.IOException;
import java.util.Map;

/** A started contender that can be measured repeatedly, and rests between turns. */
public interface Trial extends AutoCloseable {

    /** Warms up for the next point. Points come in the order in which the trial was opened with them. */
    default void prepare(Point point) throws IOException, InterruptedException {}

    /** Measures the prepared point once, and returns the figures by their names. */
    Map<String, Double> measure(Point point) throws IOException, InterruptedException;

    @Override
    default void close() throws IOException {}
}
