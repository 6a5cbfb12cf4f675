package weft.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Something to fuzz.
 *
 * @param name begins with its group, {@code decoder} or {@code peer}
 * @param seeds makes good inputs, with the real encoder where there is one
 * @param check takes any input
 */
public record FuzzTarget(String name, Callable<List<byte[]>> seeds, Check check) {
    /** Returns whether the input was taken as good. Whatever it throws is a finding. */
    public interface Check {
        boolean accepts(byte[] input) throws Exception;
    }

    /** Returns null, or throws the declared exception, for a bad input. */
    public interface Decoder<T> {
        @Nullable
        T decode(byte[] input) throws Exception;
    }

    /** The decoder's inverse. */
    public interface Encoder<T> {
        byte[] encode(T value) throws Exception;
    }

    /** A decoder or reader alone. */
    public static FuzzTarget decoder(String name, Callable<List<byte[]>> seeds, Check check) {
        return new FuzzTarget("decoder." + name, seeds, check);
    }

    /** A whole engine, of which the input plays the peer. */
    public static FuzzTarget peer(String name, Callable<List<byte[]>> seeds, Check check) {
        return new FuzzTarget("peer." + name, seeds, check);
    }

    /** A decoder with an encoder. The examples, and all that is decoded, must come back from a round trip unchanged. */
    public static <T> FuzzTarget codec(String name, Decoder<T> decoder, Encoder<T> encoder, List<T> examples) {
        Function<T, byte[]> trip = value -> Oracles.roundTrip(value, decoder, encoder);
        return decoder(name, () -> examples.stream().map(trip).toList(), input -> {
            T value = decoder.decode(input);
            return value != null && trip.apply(value) != null;
        });
    }

    /** Seeds for a reader of text. */
    public static Callable<List<byte[]>> texts(String... texts) {
        return () -> Stream.of(texts).map(text -> text.getBytes(UTF_8)).toList();
    }

    /** Lets it refuse an input with this very type of exception, not a subtype that a slip would raise, and a reason. */
    public FuzzTarget refusingWith(Class<? extends Exception> declared) {
        Check lenient = input -> {
            try {
                return check.accepts(input);
            } catch (Exception e) {
                if (e.getClass() != declared || e.getMessage() == null) {
                    throw e;
                }
                return false;
            }
        };
        return new FuzzTarget(name, seeds, lenient);
    }
}
