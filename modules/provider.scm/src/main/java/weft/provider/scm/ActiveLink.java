package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import weft.fabric.Reason;
import weft.provider.support.link.Session;

/** The connecting side of a reliable connection. */
final class ActiveLink extends ReliableLink implements Dial.Caller {
    private final Dial dial;
    private final byte[] privateData;

    ActiveLink(Session session, Pacer pacer, InetSocketAddress remote, byte[] privateData) {
        super(session, State.CONN_PENDING);
        this.privateData = privateData;
        this.dial = new Dial(session.host(), session.settings(), pacer, remote, this);
    }

    @Override
    public void start() throws IOException {
        dial.start();
    }

    @Override
    public void locked(Session.Step step) {
        session.locked(step);
    }

    @Override
    public Offer request(InetSocketAddress local) throws IOException {
        createPair(local);
        state = State.REP_PENDING;
        return offer(data().limits().mtu(), privateData);
    }

    @Override
    public void onRejected(byte[] peerData) {
        session.peerData(peerData);
    }

    @Override
    public void onReply(Offer reply, Control socket) throws IOException {
        own(socket);
        reply.requireMatch(session.options().kind(), session.device());
        session.peerData(reply.privateData());
        connectPair(reply);
        if (reply.isStock()) {
            confirm();
        } else {
            // TCP's reach says nothing of the device's, and until the handshake is over another device can be tried.
            state = State.PATH_PENDING;
            data().probe();
        }
        if (socket.hasLeftOver()) {
            readWords();
        }
    }

    @Override
    void onHandshakeWord(int word) throws ProtocolException {
        throw new ProtocolException("the peer sent more than its reply");
    }

    @Override
    public void pump() {
        if (state == State.PATH_PENDING && !session.isOver()) {
            judgePath();
        }
        super.pump();
    }

    private void judgePath() {
        String breakage = data().error();
        try {
            if (breakage != null) {
                session.fail(Reason.UNREACHABLE, "the peer answered, but its queue pair is out of reach: " + breakage);
            } else if (data().confirm()) {
                confirm();
            }
        } catch (IOException e) {
            session.fail(e);
        }
    }

    private void confirm() throws IOException {
        control().write(Wire.READY);
        onConnected();
    }

    @Override
    public void release() {
        dial.close();
        super.release();
    }
}
