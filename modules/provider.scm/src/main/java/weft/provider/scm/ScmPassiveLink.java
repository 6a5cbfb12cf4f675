package weft.provider.scm;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.time.Duration;
import weft.device.Device;
import weft.device.Host;
import weft.fabric.Reason;
import weft.provider.scm.ScmAcceptor.AcceptedSocket;
import weft.provider.support.common.Failures;
import weft.provider.support.link.InboundConnection;
import weft.provider.support.link.Link;
import weft.provider.support.link.Session;

/** The accepting side of a reliable connection. */
final class ScmPassiveLink extends ScmLink {
    private final Request request;
    private final byte[] privateData;
    private Host.Timer deadline = () -> {};

    ScmPassiveLink(Session session, Request request, byte[] privateData) {
        super(session, ScmState.ACCEPTED);
        this.request = request;
        this.privateData = privateData;
    }

    @Override
    public void start() throws IOException {
        InetSocketAddress local = request.accepted().local();
        try {
            createPair(local);
        } catch (IOException e) {
            request.accepted()
                    .refuse(Failures.reason(e) == Reason.NO_RESOURCES ? RejectReason.NO_RESOURCES : RejectReason.BUSY);
            throw e;
        }
        own(request.accepted().take());
        control().write(ScmWire.encode(ScmWire.REPLY, offer(connectPair(request.offer()), privateData), local));
        Duration timeout = session.settings().get(ScmSettings.HANDSHAKE_TIMEOUT);
        deadline = session.after(timeout.toNanos(), () -> {
            if (state == ScmState.ACCEPTED) {
                session.fail(Reason.TIMED_OUT, "the peer did not confirm within " + timeout.toMillis() + " ms");
            }
        });
    }

    @Override
    void onHandshakeWord(int word) throws ProtocolException {
        if (!ScmWire.isReady(word)) {
            throw new ProtocolException("the peer sent " + Integer.toHexString(word) + " in place of its confirmation");
        }
        deadline.cancel();
        onConnected();
    }

    @Override
    public void release() {
        deadline.cancel();
        super.release();
    }

    /** A request for a reliable connection, which waits for the program. */
    record Request(AcceptedSocket accepted, EndpointInfo offer, Device device) implements InboundConnection {
        @Override
        public InetSocketAddress remoteAddress() {
            return accepted.remote();
        }

        @Override
        public byte[] privateData() {
            return offer.privateData();
        }

        @Override
        public Link accept(Session session, byte[] privateData) {
            return new ScmPassiveLink(session, this, privateData);
        }

        @Override
        public void reject(byte[] privateData) {
            accepted.reject(privateData);
        }

        @Override
        public void refuse() {
            accepted.refuse(RejectReason.BUSY);
        }

        @Override
        public String state() {
            return ScmState.ACCEPTING_DATA.name();
        }
    }
}
