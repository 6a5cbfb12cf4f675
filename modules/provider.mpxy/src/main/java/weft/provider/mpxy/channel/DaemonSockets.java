package weft.provider.mpxy.channel;

import java.util.function.IntConsumer;
import weft.base.collections.IntMap;
import weft.linux.Epoll;
import weft.linux.Linux;
import weft.linux.SystemCallException;

/** The descriptors that the daemon's thread watches. Used under the daemon's lock, except for {@link #await}. */
public final class DaemonSockets implements AutoCloseable {
    private final Epoll epoll = new Epoll();
    private final IntMap<IntConsumer> handlers = new IntMap<>();

    public DaemonSockets() throws SystemCallException {}

    /** Starts to watch a descriptor for input. Calls of the handler can be spurious. */
    public void watch(int descriptor, int events, IntConsumer handler) throws SystemCallException {
        epoll.add(descriptor, events, descriptor);
        handlers.put(descriptor, handler);
    }

    public void change(int descriptor, int events) throws SystemCallException {
        epoll.modify(descriptor, events, descriptor);
    }

    /** Stops watching a descriptor and closes it. A negative descriptor is ignored. */
    public void close(int descriptor) {
        if (handlers.get(descriptor) != null) {
            handlers.remove(descriptor);
            epoll.remove(descriptor);
        }
        Linux.close(descriptor);
    }

    public int await(int millis) throws SystemCallException {
        return epoll.await(millis);
    }

    /** Calls the handlers of the descriptors that the last wait found ready. */
    public void serve(int count) {
        for (int i = 0; i < count; i++) {
            IntConsumer handler = handlers.get((int) epoll.token(i));
            if (handler != null) {
                handler.accept(epoll.events(i));
            }
        }
    }

    @Override
    public void close() {
        epoll.close();
    }
}
