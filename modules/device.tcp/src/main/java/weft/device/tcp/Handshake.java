package weft.device.tcp;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.EventLoop;
import weft.device.DeviceException;
import weft.device.PeerUser;

/**
 * A socket on its way to becoming a connection. Each step returns at once, and calls back on the event loop's thread with
 * no lock held. Thread-safe.
 */
final class Handshake {
    private final TcpDevice device;
    private final EventLoop loop;
    private final SocketChannel channel;
    private final InetSocketAddress remote;
    private final Runnable onReady = this::onReady;
    private volatile InetSocketAddress local = new InetSocketAddress(0);
    private Consumer<IOException> onFailed = _ -> {};
    private @Nullable Step step;
    private boolean over;

    /** An agreed connection. {@code firstByte} is one that was read too early, or -1. */
    record Result(SocketChannel channel, EventLoop loop, boolean crc, int readWindow, int firstByte) {}

    private interface Step {
        /** Returns what to do next, or null if the socket has not got that far. */
        @Nullable
        Runnable attempt() throws IOException;
    }

    private Handshake(TcpDevice device, EventLoop loop, SocketChannel channel, InetSocketAddress remote) {
        this.device = device;
        this.loop = loop;
        this.channel = channel;
        this.remote = remote;
    }

    /** Prepares to {@link #dial}. */
    static Handshake to(TcpDevice device, InetSocketAddress remote) throws DeviceException {
        EventLoop loop = device.loop();
        try {
            return new Handshake(device, loop, Platform.socket(remote.getAddress()), remote);
        } catch (IOException e) {
            throw Failures.ofConnect(remote, e);
        }
    }

    static Handshake accepted(TcpDevice device, EventLoop loop, SocketChannel channel) throws IOException {
        Platform.configure(channel, device.timeout());
        Handshake handshake = new Handshake(device, loop, channel, (InetSocketAddress) channel.getRemoteAddress());
        handshake.local = (InetSocketAddress) channel.getLocalAddress();
        return handshake;
    }

    InetSocketAddress local() {
        return local;
    }

    InetSocketAddress remote() {
        return remote;
    }

    synchronized void dial(Runnable onConnected, Consumer<IOException> onFailure) {
        start(SelectionKey.OP_CONNECT, onFailure, () -> {
            if (!channel.isConnected() && !channel.isConnectionPending()) {
                Platform.configure(channel, device.timeout());
                channel.connect(remote);
            }
            if (!channel.finishConnect()) {
                return null;
            }
            local = (InetSocketAddress) channel.getLocalAddress();
            if (local.equals(channel.getRemoteAddress())) {
                throw new ConnectException("the socket met itself, as TCP allows on an unused local port");
            }
            InetSocketAddress peer = (InetSocketAddress) channel.getRemoteAddress();
            return () -> identify(peer, true, user -> admit(user, onConnected));
        });
    }

    /** Finds out who the peer is, unless that does not matter. Runs on the event loop's thread, as {@code next} does. */
    private void identify(InetSocketAddress peer, boolean dialled, Consumer<PeerUser> next) {
        PeerUser user = device.users().allowsAnyone()
                ? new PeerUser.Elsewhere()
                : device.peerUsers().find(local, peer, dialled, next);
        if (user != null) {
            next.accept(user);
        }
    }

    private void admit(PeerUser user, Runnable onAllowed) {
        Runnable outcome;
        synchronized (this) {
            if (over) {
                return;
            }
            try {
                device.users().check(user);
                outcome = onAllowed;
            } catch (DeviceException e) {
                outcome = fail(e);
            }
        }
        outcome.run();
    }

    /** Runs {@code onAllowed} if the user who sent this request is allowed, and otherwise hangs up. */
    void checkCaller(Greeting request, Runnable onAllowed) {
        identify(remote, false, user -> {
            if (user instanceof PeerUser.Known && !device.users().allows(user)) {
                refuse(request.userRefusal());
            }
            admit(user, onAllowed);
        });
    }

    synchronized void awaitRequest(Consumer<Greeting> onRequest, Consumer<IOException> onFailure) {
        ByteBuffer input = greetingBuffer();
        start(SelectionKey.OP_READ, onFailure, () -> {
            Greeting request = read(input, true);
            if (request == null) {
                return null;
            }
            if (request.objection() != null) {
                write(request.rejection(new byte[0]).encode());
                throw new ProtocolException(request.objection());
            }
            return () -> onRequest.accept(request);
        });
    }

    synchronized void request(
            byte[] privateData,
            Consumer<byte[]> onRejected,
            BiConsumer<Result, byte[]> onAccepted,
            Consumer<IOException> onFailure) {
        ByteBuffer output = Greeting.request(device.wantsCrc(), privateData).encode();
        ByteBuffer input = greetingBuffer();
        start(SelectionKey.OP_READ, onFailure, () -> {
            write(output);
            Greeting reply = read(input, false);
            if (reply == null) {
                return null;
            }
            if (reply.refusesUser()) {
                throw device.users().refusalByPeer();
            }
            if (reply.rejected()) {
                close();
                return () -> onRejected.accept(reply.privateData());
            }
            if (reply.objection() != null) {
                throw new ProtocolException(reply.objection());
            }
            Result result = finish(device.wantsCrc() || reply.crc(), reply.readWindow(), -1);
            return () -> onAccepted.accept(result, reply.privateData());
        });
    }

    /** MPA forbids the accepting side to send before it has heard from the other, so this waits for a byte. */
    synchronized void accept(
            Greeting request, Greeting reply, Consumer<Result> onHeard, Consumer<IOException> onFailure) {
        ByteBuffer output = reply.encode();
        ByteBuffer input = ByteBuffer.allocate(1);
        start(SelectionKey.OP_READ, onFailure, () -> {
            write(output);
            if (read(input) == 0) {
                return null;
            }
            Result result = finish(reply.crc(), request.readWindow(), Byte.toUnsignedInt(input.get(0)));
            return () -> onHeard.accept(result);
        });
    }

    void reject(Greeting request, byte[] privateData) {
        refuse(request.rejection(privateData));
    }

    private synchronized void refuse(Greeting rejection) {
        try {
            if (!over) {
                write(rejection.encode());
            }
        } catch (IOException _) {
            // The connector has given up already.
        }
        close();
    }

    /** Closes the socket, unless a {@link Result} has taken it. */
    synchronized void close() {
        if (!over) {
            over = true;
            step = null;
            loop.release(channel);
        }
    }

    private Result finish(boolean crc, int readWindow, int firstByte) {
        over = true;
        return new Result(channel, loop, crc, readWindow, firstByte);
    }

    private void start(int operation, Consumer<IOException> onFailure, Step next) {
        if (over) {
            return;
        }
        onFailed = onFailure;
        step = next;
        Runnable outcome = attempt();
        if (outcome != null) {
            loop.execute(outcome);
        } else {
            loop.watch(channel, operation, onReady);
        }
    }

    private void onReady() {
        Runnable outcome = attempt();
        if (outcome != null) {
            outcome.run();
        }
    }

    private synchronized @Nullable Runnable attempt() {
        try {
            Runnable outcome = step == null ? null : step.attempt();
            if (outcome != null) {
                step = null;
                loop.watch(channel, 0, onReady);
            }
            return outcome;
        } catch (IOException e) {
            return fail(e);
        }
    }

    private Runnable fail(IOException cause) {
        close();
        Consumer<IOException> listener = onFailed;
        return () -> listener.accept(cause);
    }

    private static ByteBuffer greetingBuffer() {
        return ByteBuffer.allocate(Greeting.HEADER + Greeting.MAX_BODY).limit(Greeting.HEADER);
    }

    private @Nullable Greeting read(ByteBuffer input, boolean request) throws IOException {
        while (read(input) > 0) {
            if (!input.limit(Greeting.size(input, request)).hasRemaining()) {
                return Greeting.decode(input, request);
            }
        }
        return null;
    }

    private int read(ByteBuffer input) throws IOException {
        int count = channel.read(input);
        if (count < 0) {
            throw new SocketException("the peer closed the connection during set-up");
        }
        return count;
    }

    private void write(ByteBuffer output) throws IOException {
        if (output.hasRemaining()) {
            channel.write(output);
        }
        if (output.hasRemaining()) {
            throw new SocketException("the new socket had no room for a greeting");
        }
    }
}
