package weft.fuzz;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What targets demand. A broken demand is an error, so that nothing can take it for a refusal. */
public final class Oracles {
    private Oracles() {}

    /** Fails unless it holds. */
    public static void require(boolean holds, String what, Object found) {
        if (!holds) {
            throw new AssertionError("expected " + what + ", but found " + found);
        }
    }

    /** Compares records by their parts, and arrays by their contents. */
    public static boolean same(@Nullable Object one, @Nullable Object other) throws ReflectiveOperationException {
        if (!(one instanceof Record) || other == null || one.getClass() != other.getClass()) {
            return Objects.deepEquals(one, other);
        }
        for (RecordComponent part : one.getClass().getRecordComponents()) {
            Method accessor = part.getAccessor();
            accessor.setAccessible(true);
            if (!same(accessor.invoke(one), accessor.invoke(other))) {
                return false;
            }
        }
        return true;
    }

    /** Returns a value's encoding, after checking that it decodes to that value. */
    public static <T> byte[] roundTrip(T value, FuzzTarget.Decoder<T> decoder, FuzzTarget.Encoder<T> encoder) {
        try {
            byte[] encoded = encoder.encode(value);
            T again = decoder.decode(encoded);
            require(same(value, again), value + " back from a round trip", String.valueOf(again));
            return encoded;
        } catch (Exception e) {
            throw new AssertionError("no round trip for " + value, e);
        }
    }
}
