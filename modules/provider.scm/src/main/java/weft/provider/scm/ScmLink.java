package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.PathOptions;
import weft.device.ReliablePair;
import weft.fabric.Region;
import weft.fabric.RemoteRegion;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.link.MessageLink;
import weft.provider.support.link.Session;
import weft.provider.support.reliable.ReliableMessages;
import weft.provider.support.ring.RingMessages;

/**
 * A reliable connection: a queue pair for the data, and a socket that stays open to report how the connection ends. The
 * subclasses are the two sides of the handshake.
 */
abstract sealed class ScmLink implements MessageLink permits ScmActiveLink, ScmPassiveLink {
    private static final int MOST_READS = 16;
    private static final int RETRIES = 7;

    final Session session;
    ScmState state;

    private @Nullable ReliableMessages data;
    private @Nullable ControlChannel control;
    private boolean peerIsDapl;
    private boolean closing;
    private boolean sentClosing;
    private boolean peerClosing;

    ScmLink(Session session, ScmState state) {
        this.session = session;
        this.state = state;
    }

    /** Handles a control word that arrives before the handshake is over. */
    abstract void onHandshakeWord(int word) throws IOException;

    /** Creates the queue pair on the adapter behind this end of the socket. */
    final void createPair(InetSocketAddress local) throws IOException {
        session.routed(local);
        data = new ReliableMessages(session, session.device().adapter(local.getAddress()));
    }

    final EndpointInfo offer(int mtu, byte[] privateData) {
        ReliablePair pair = data().pair();
        return new EndpointInfo(
                session.options().kind(),
                session.device().name(),
                pair.address(),
                pair.firstAddress(),
                mtu,
                reads(),
                0,
                privateData);
    }

    /** Connects the queue pair, and returns the path's MTU. */
    final int connectPair(EndpointInfo peer) throws DeviceException {
        peerIsDapl = peer.isDapl();
        int mtu = Math.min(data().limits().mtu(), peer.mtu());
        int issued = Math.min(reads(), peer.reads());
        data().pair().connect(peer.pair(), new PathOptions(mtu, reads(), issued, RETRIES, PathOptions.FOR_EVER));
        return mtu;
    }

    private int reads() {
        return Math.min(data().limits().reads(), MOST_READS);
    }

    final void own(ControlChannel socket) {
        control = socket;
        socket.watch(() -> session.locked(this::readWords));
    }

    final void onConnected() {
        state = ScmState.CONNECTED;
        data().start();
    }

    final void readWords() throws IOException {
        try {
            while (!session.isOver() && control().has(Integer.BYTES) && takeWord()) {}
        } catch (IOException e) {
            data().drain(); // Deliver what arrived first. The queue pair may also report a better cause.
            throw e;
        }
    }

    /** Handles one control word. Returns false if its arguments have not arrived, or if no word can follow it. */
    private boolean takeWord() throws IOException {
        int word = control().word(0);
        if (state != ScmState.CONNECTED) {
            onHandshakeWord(word);
        } else if (word == ScmWire.DISCONNECT) {
            data().drain();
            session.ended();
        } else if (word == ScmWire.TOO_LONG) {
            if (control().has(3 * Integer.BYTES)) {
                data().onPeerRefused(control().word(1), control().word(2));
            }
            return false;
        } else if (word != ScmWire.CLOSING && word != ScmWire.FAREWELL) {
            throw new ProtocolException("the peer sent the unknown word " + Integer.toHexString(word));
        } else if (control().has(2 * Integer.BYTES)) {
            onClosingWord(word, control().word(1));
            control().skip(Integer.BYTES);
        } else {
            return false;
        }
        control().skip(Integer.BYTES);
        return true;
    }

    private void onClosingWord(int word, int number) {
        if (word == ScmWire.CLOSING) {
            peerClosing = true;
            data().onPeerClosing(number);
            return;
        }
        data().drain();
        if (!session.isOver()) {
            data().onPeerTook(number);
            session.ended();
        }
    }

    @Override
    public void pump() {
        if (data == null) {
            return;
        }
        data.pump();
        if (closing && !session.isOver()) {
            continueClosing(data);
        }
    }

    private void continueClosing(ReliableMessages messages) {
        // A peer that is closing takes nothing more, so waiting for its receives would be in vain.
        if (peerClosing || (messages.confirm() && session.sends().isEmpty())) {
            if (peerIsDapl) {
                control().writeQuietly(ScmWire.DISCONNECT);
            } else {
                control().writeQuietly(ScmWire.FAREWELL, messages.taken());
            }
            session.ended();
        } else if (!sentClosing && !peerIsDapl) {
            sentClosing = true;
            control().writeQuietly(ScmWire.CLOSING, messages.longestUndelivered());
        }
    }

    @Override
    public final @Nullable RingMessages ring() {
        return data().ring();
    }

    @Override
    public final void discard() {
        if (data != null) {
            data.discard();
        }
    }

    @Override
    public final void flush() {
        data().flush();
    }

    @Override
    public final boolean prefersRegions() {
        return data().prefersRegions();
    }

    @Override
    public final RemoteRegion expose(Region region) throws IOException {
        return data().expose(region);
    }

    @Override
    public final void close() {
        closing = true;
        session.wake();
    }

    @Override
    public void release() {
        if (control != null) {
            OversizedMessage oversized = data == null ? null : data.oversized();
            if (oversized != null && !peerIsDapl) {
                control.writeQuietly(ScmWire.TOO_LONG, data().taken(), oversized.room());
            }
            control.close();
        }
        if (data != null) {
            data.release();
        }
    }

    @Override
    public @Nullable String state() {
        return closing ? null : state.name();
    }

    @Override
    public final void describe(Map<String, String> details) {
        details.put("type", "RC");
        if (data != null) {
            data.describe(details);
        }
        if (peerIsDapl) {
            details.put("peer", "DAPL");
        }
    }

    final ReliableMessages data() {
        return Objects.requireNonNull(data);
    }

    final ControlChannel control() {
        return Objects.requireNonNull(control);
    }
}
