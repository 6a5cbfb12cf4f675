package weft.provider.mpxy.channel;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import weft.device.AllowedUsers;
import weft.device.DeviceException;
import weft.device.Host;
import weft.linux.Epoll;
import weft.linux.EpollThread;
import weft.linux.Errno;
import weft.linux.Linux;
import weft.linux.SharedMemory;
import weft.linux.SystemCallException;
import weft.linux.UnixSockets;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixEvent;

/** A client's channels to a daemon on a Unix socket. They need no network and no device file. */
public final class UnixDaemonChannels implements DaemonChannels {
    private static final int ROOT = 0;
    private static final long BACKLOG_PAUSE_NANOS = 1_000_000;

    private final UnixTransfer transfer = new UnixTransfer();
    private final Duration patience;
    private final Epoll epoll;
    private final int operations;
    private final Object doorbellLock = new Object();
    private int events = -1;
    private int transmit = -1;
    private @Nullable EpollThread thread;

    private UnixDaemonChannels(int socket, Duration patience) throws SystemCallException {
        this.operations = socket;
        this.patience = patience;
        this.epoll = new Epoll();
    }

    /** Connects to a daemon of root or of an allowed user. {@code patience} limits this and every later wait. */
    public static DaemonChannels connect(Path path, Duration patience, AllowedUsers users)
            throws SystemCallException, DeviceException {
        int socket = UnixSockets.open(UnixSockets.Type.STREAM);
        try {
            long start = System.nanoTime();
            int error;
            while ((error = UnixSockets.connect(socket, path.toAbsolutePath().toString())) == Errno.EAGAIN
                    && System.nanoTime() - start < patience.toNanos()) {
                LockSupport.parkNanos(BACKLOG_PAUSE_NANOS);
            }
            if (error != 0) {
                throw new SystemCallException("connect", error);
            }
            int user = UnixSockets.peer(socket).userId();
            if (user != ROOT && !users.allows(user)) {
                throw AllowedUsers.refusalOf("the daemon", user);
            }
            return new UnixDaemonChannels(socket, patience);
        } catch (SystemCallException | DeviceException e) {
            Linux.close(socket);
            throw e;
        }
    }

    @Override
    public void start(Host host, Watcher watcher) throws IOException {
        EpollThread started = EpollThread.start("weft-mpxy");
        thread = started;
        UnixTransfer own = new UnixTransfer();
        ByteBuffer event = Mix.allocate(MixEvent.BYTES);
        started.watch(events, Epoll.READABLE, _ -> {
            if (!readEvents(own, event, watcher)) {
                started.forget(events);
                watcher.onEnd();
            }
        });
        started.watch(transmit, Epoll.READABLE, _ -> {
            int doorbell = own.readDoorbell(transmit);
            if (doorbell == UnixTransfer.END) {
                started.forget(transmit);
            } else if (doorbell != UnixTransfer.SILENCE) {
                watcher.onDoorbell(doorbell);
            }
        });
    }

    private boolean readEvents(UnixTransfer own, ByteBuffer event, Watcher watcher) {
        try {
            int count = own.read(events, event);
            if (!event.hasRemaining()) {
                watcher.onEvent(event.clear());
            }
            return count >= 0;
        } catch (SystemCallException _) {
            return false;
        }
    }

    @Override
    public void write(MixChannel channel, ByteBuffer source) throws IOException {
        writeAll(channel == MixChannel.OPERATION ? operations : events, source);
    }

    private void writeAll(int socket, ByteBuffer source, int... descriptors) throws IOException {
        long start = System.nanoTime();
        while (source.hasRemaining()) {
            if (transfer.write(socket, source, descriptors) == 0) {
                await(socket, Epoll.WRITABLE, start);
            }
        }
    }

    @Override
    public void readAnswer(ByteBuffer target) throws IOException {
        long start = System.nanoTime();
        while (target.hasRemaining()) {
            int count = transfer.read(operations, target);
            if (count < 0) {
                throw new EOFException("it hung up");
            } else if (count == 0) {
                await(operations, Epoll.READABLE, start);
            } else if (events < 0) {
                events = transfer.takeDescriptor();
                transmit = transfer.takeDescriptor();
            }
        }
    }

    private void await(int socket, int readiness, long start) throws IOException {
        long left = patience.toNanos() - (System.nanoTime() - start);
        if (left <= 0) {
            throw new IOException("it did not respond within " + patience.toMillis() + " ms");
        }
        epoll.add(socket, readiness, 0);
        try {
            epoll.await(Math.clamp(left / 1_000_000, 1, Integer.MAX_VALUE));
        } finally {
            epoll.remove(socket);
        }
    }

    @Override
    public MixWindow share(long size) throws IOException {
        int descriptor = SharedMemory.create("weft-mpxy", size);
        try {
            MixWindow window = MixWindow.map(descriptor, size);
            try {
                writeAll(transmit, ByteBuffer.allocate(1), descriptor);
            } catch (IOException e) {
                window.release().run();
                throw e;
            }
            return window;
        } finally {
            Linux.close(descriptor);
        }
    }

    @Override
    public void ringDoorbell(int pair) {
        synchronized (doorbellLock) {
            UnixSockets.sendByte(transmit, (byte) pair);
        }
    }

    @Override
    public void abandon() {
        UnixSockets.shutDown(operations);
    }

    @Override
    public void close() {
        if (thread != null) {
            thread.close();
        }
        synchronized (doorbellLock) {
            Linux.close(transmit);
            transmit = -1;
        }
        Linux.close(operations);
        Linux.close(events);
        epoll.close();
    }
}
