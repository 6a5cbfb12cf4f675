package weft.base.collections;

import java.util.function.Supplier;

/**
 * A queue of reusable objects that grows to the most it has held. Adding and removing store no reference, which would
 * cost a fence under some collectors. Not thread-safe.
 */
public class Fifo<T> {
    private final Supplier<T> factory;
    private Object[] items;
    private int head;
    private int size;

    public Fifo(Supplier<T> factory) {
        this.factory = factory;
        items = new Object[] {factory.get()};
    }

    public final int size() {
        return size;
    }

    @SuppressWarnings("unchecked") // Every item came from the factory.
    public final T get(int index) {
        return (T) items[(head + index) & (items.length - 1)];
    }

    /** The object that {@link #add} will append, for the caller to fill in. */
    public final T next() {
        if (size == items.length) {
            grow();
        }
        return get(size);
    }

    public final void add() {
        size++;
    }

    public final void removeFirst() {
        head++;
        size--;
    }

    private void grow() {
        Object[] larger = new Object[2 * size];
        for (int i = 0; i < larger.length; i++) {
            larger[i] = i < size ? get(i) : factory.get();
        }
        items = larger;
        head = 0;
    }
}
