package weft.provider.scm;

import java.net.InetSocketAddress;
import weft.device.Device;
import weft.provider.support.link.InboundConnection;
import weft.provider.support.link.Link;
import weft.provider.support.link.Session;

/** A request for a reliable connection, which waits for the program. */
record ReliableRequest(Applicant applicant, Offer offer, Device device) implements InboundConnection {
    @Override
    public InetSocketAddress remoteAddress() {
        return applicant.remote();
    }

    @Override
    public byte[] privateData() {
        return offer.privateData();
    }

    @Override
    public Link accept(Session session, byte[] privateData) {
        return new PassiveLink(session, this, privateData);
    }

    @Override
    public void reject(byte[] privateData) {
        applicant.reject(privateData);
    }

    @Override
    public void refuse() {
        applicant.refuse(Refusal.BUSY);
    }

    @Override
    public String state() {
        return State.ACCEPTING_DATA.name();
    }
}
