package weft.bench.trial;

import java.io.IOException;
import java.util.Map;

/** A contender that is ready to be measured, again and again. Between its turns it rests. */
public interface Trial extends AutoCloseable {

    /** Gets ready for the next of its points: the first, at the first call. */
    default void prepare(Point point) throws IOException, InterruptedException {}

    /** Takes one turn at the point that it is ready for, and returns the figures by their names. */
    Map<String, Double> measure(Point point) throws IOException, InterruptedException;

    @Override
    default void close() throws IOException {}
}
