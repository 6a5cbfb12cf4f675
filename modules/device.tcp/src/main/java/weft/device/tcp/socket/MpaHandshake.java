package weft.device.tcp.socket;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.PeerUser;
import weft.device.tcp.wire.MpaFrame;

/**
 * Connects a socket, checks the peer's user and exchanges MPA's request and reply. Each step returns at once, and calls
 * back on the event loop's thread with no lock held. Thread-safe.
 */
public final class MpaHandshake {
    private final TcpSockets sockets;
    private final SocketChannel channel;
    private final InetSocketAddress remote;
    private final Runnable onReady = this::onReady;
    private volatile InetSocketAddress local = new InetSocketAddress(0);
    private Consumer<IOException> onFailed = _ -> {};
    private @Nullable Step step;
    private boolean over;
    private volatile boolean maySpeakFirst;

    /** An agreed connection. {@code firstByte} is the first frame's first byte if the handshake read it, or -1. */
    public record Result(SocketChannel channel, boolean crc, int readWindow, MpaFrame.Sender peer, int firstByte) {}

    private interface Step {
        /** Returns what to do next, or null if the socket has not got that far. */
        @Nullable
        Runnable attempt() throws IOException;
    }

    private MpaHandshake(TcpSockets sockets, SocketChannel channel, InetSocketAddress remote) {
        this.sockets = sockets;
        this.channel = channel;
        this.remote = remote;
    }

    /** Prepares to {@link #dial}. */
    public static MpaHandshake to(TcpSockets sockets, InetSocketAddress remote) throws DeviceException {
        sockets.start();
        try {
            return new MpaHandshake(
                    sockets, TcpSockets.open(SelectorProvider::openSocketChannel, remote.getAddress()), remote);
        } catch (IOException e) {
            throw TcpFailures.ofConnect(remote, e);
        }
    }

    static MpaHandshake accepted(TcpSockets sockets, SocketChannel channel) throws IOException {
        sockets.configure(channel);
        MpaHandshake handshake = new MpaHandshake(sockets, channel, (InetSocketAddress) channel.getRemoteAddress());
        handshake.local = (InetSocketAddress) channel.getLocalAddress();
        return handshake;
    }

    public InetSocketAddress local() {
        return local;
    }

    public InetSocketAddress remote() {
        return remote;
    }

    public synchronized void dial(Runnable onConnected, Consumer<IOException> onFailure) {
        start(SelectionKey.OP_CONNECT, onFailure, () -> {
            if (!channel.isConnected() && !channel.isConnectionPending()) {
                sockets.configure(channel);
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

    /** Finds out who the peer is, unless any user is allowed. This and {@code next} run on the event loop. */
    private void identify(InetSocketAddress peer, boolean dialled, Consumer<PeerUser> next) {
        PeerUser user = sockets.users.allowsAnyone()
                ? new PeerUser.Elsewhere()
                : sockets.peerUsers.find(local, peer, dialled, next);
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
                sockets.users.check(user);
                outcome = onAllowed;
            } catch (DeviceException e) {
                outcome = fail(e);
            }
        }
        outcome.run();
    }

    /** Runs {@code onAllowed} if the user who sent this request is allowed, and otherwise hangs up. */
    void checkCaller(MpaFrame request, Runnable onAllowed) {
        identify(remote, false, user -> {
            if (user instanceof PeerUser.Known && !sockets.users.allows(user)) {
                refuse(request.userRefusal());
            }
            admit(user, onAllowed);
        });
    }

    synchronized void awaitRequest(Consumer<MpaFrame> onRequest, Consumer<IOException> onFailure) {
        ByteBuffer input = frameBuffer();
        start(SelectionKey.OP_READ, onFailure, () -> {
            MpaFrame request = read(input, true);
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

    public synchronized void request(
            byte[] privateData,
            Consumer<byte[]> onRejected,
            BiConsumer<Result, byte[]> onAccepted,
            Consumer<IOException> onFailure) {
        ByteBuffer output = MpaFrame.request(sockets.wantsCrc, privateData).encode();
        ByteBuffer input = frameBuffer();
        start(SelectionKey.OP_READ, onFailure, () -> {
            write(output);
            MpaFrame reply = read(input, false);
            if (reply == null) {
                return null;
            }
            if (reply.refusesUser()) {
                throw sockets.users.refusalByPeer();
            }
            if (reply.rejected()) {
                close();
                return () -> onRejected.accept(reply.privateData());
            }
            if (reply.objection() != null) {
                throw new ProtocolException(reply.objection());
            }
            Result result = finish(sockets.wantsCrc || reply.crc(), reply, -1);
            return () -> onAccepted.accept(result, reply.privateData());
        });
    }

    /** MPA forbids the accepting side to send first, so this replies and then waits for a byte from the peer. */
    public synchronized void accept(
            MpaFrame request, MpaFrame reply, Consumer<Result> onHeard, Consumer<IOException> onFailure) {
        ByteBuffer output = reply.encode();
        ByteBuffer input = ByteBuffer.allocate(1);
        start(SelectionKey.OP_READ, onFailure, () -> {
            write(output);
            boolean heard = read(input) > 0;
            if (!heard && !maySpeakFirst) {
                return null;
            }
            Result result = finish(reply.crc(), request, heard ? Byte.toUnsignedInt(input.get(0)) : -1);
            return () -> onHeard.accept(result);
        });
    }

    /** Finishes {@link #accept} although the peer has sent nothing. Call it on the event loop's thread. */
    public void speakFirst() {
        maySpeakFirst = true;
        onReady();
    }

    public void reject(MpaFrame request, byte[] privateData) {
        refuse(request.rejection(privateData));
    }

    private synchronized void refuse(MpaFrame rejection) {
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
    public synchronized void close() {
        if (!over) {
            over = true;
            step = null;
            sockets.loop.release(channel);
        }
    }

    private Result finish(boolean crc, MpaFrame peer, int firstByte) {
        over = true;
        return new Result(channel, crc, peer.readWindow(), peer.sender(), firstByte);
    }

    private void start(int operation, Consumer<IOException> onFailure, Step next) {
        if (over) {
            return;
        }
        onFailed = onFailure;
        step = next;
        Runnable outcome = attempt();
        if (outcome != null) {
            sockets.loop.execute(outcome);
        } else {
            sockets.loop.watch(channel, operation, onReady);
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
                sockets.loop.watch(channel, 0, onReady);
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

    private static ByteBuffer frameBuffer() {
        return ByteBuffer.allocate(MpaFrame.HEADER + MpaFrame.MAX_BODY).limit(MpaFrame.HEADER);
    }

    private @Nullable MpaFrame read(ByteBuffer input, boolean request) throws IOException {
        while (read(input) > 0) {
            if (!input.limit(MpaFrame.size(input, request)).hasRemaining()) {
                return MpaFrame.decode(input, request);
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
