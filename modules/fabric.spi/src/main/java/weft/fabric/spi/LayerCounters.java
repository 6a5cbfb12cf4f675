package weft.fabric.spi;

import java.util.function.LongSupplier;
import weft.fabric.Fabric;

/**
 * An {@linkplain Fabric#extension extension} with which a layer above a fabric shows its own figures beside the fabric's,
 * until the fabric closes. Names and reasons are lower-case words with underscores. Figures with the same name and reason
 * are added up. A supplier is called on any thread, and must neither block nor use the fabric. Thread-safe.
 */
public interface LayerCounters {
    /** Adds a figure that only grows. The reason is empty unless the counter has one part for each. */
    void addCounter(String name, String reason, LongSupplier total);

    /** Adds a figure that goes up and down. */
    void addGauge(String name, LongSupplier level);
}
