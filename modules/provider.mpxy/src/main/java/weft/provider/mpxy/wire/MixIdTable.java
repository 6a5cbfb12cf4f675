package weft.provider.mpxy.wire;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Objects by small ids, which start at 1 and are reused. A look-up allocates nothing. Not thread-safe. */
public final class MixIdTable<T> {
    /** A doorbell that may be for any id. */
    public static final int ANY = -1;

    private static final int DOORBELLS = 256;

    private final List<@Nullable T> slots = new ArrayList<>();
    private final BitSet used = new BitSet();

    /** The lowest free id. */
    public int nextId() {
        return used.nextClearBit(1);
    }

    public void put(int id, T object) {
        while (slots.size() <= id) {
            slots.add(null);
        }
        slots.set(id, object);
        used.set(id);
    }

    /** Returns null for an unknown id, so a peer's id needs no other check. */
    public @Nullable T get(int id) {
        return id > 0 && id < slots.size() ? slots.get(id) : null;
    }

    /** Frees an id that is in use. */
    public void remove(int id) {
        slots.set(id, null);
        used.clear(id);
    }

    public int size() {
        return used.cardinality();
    }

    /** A copy of the ids in use. */
    public List<Integer> ids() {
        return used.stream().boxed().toList();
    }

    /** A copy of the objects, by id. */
    public List<T> all() {
        List<T> all = new ArrayList<>();
        forDoorbell(ANY, all::add);
        return all;
    }

    /** Visits the objects for which a doorbell may have signalled: a doorbell is the low byte of an id. */
    public void forDoorbell(int doorbell, Consumer<T> visitor) {
        for (int id = Math.max(doorbell, 0); id < slots.size(); id += doorbell == ANY ? 1 : DOORBELLS) {
            T object = slots.get(id);
            if (object != null) {
                visitor.accept(object);
            }
        }
    }
}
