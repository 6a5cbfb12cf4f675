package weft.provider.mpxy;

import java.net.InetSocketAddress;
import weft.device.Device;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.support.link.InboundConnection;
import weft.provider.support.link.Link;
import weft.provider.support.link.RequestSink;
import weft.provider.support.link.Session;

/** A connection request that waits for the program. */
final class ProxyRequest implements InboundConnection, Proxy.Handler {
    private final Proxy proxy;
    private final Device device;
    private final MixEvent request;
    private Runnable withdraw = () -> {};

    /** Stands in as a request's handler until the listener has seen the request. */
    record Unclaimed() implements Proxy.Handler {
        @Override
        public void onEvent(MixEvent event) {}

        @Override
        public void onDaemonLost(String why) {}
    }

    ProxyRequest(Proxy proxy, Device device, MixEvent request) {
        this.proxy = proxy;
        this.device = device;
        this.request = request;
    }

    void offerTo(RequestSink queue) {
        if (proxy.handOver(request.connection(), this)) {
            withdraw = queue.offer(this);
        }
    }

    @Override
    public void onEvent(MixEvent event) {
        withdraw.run();
    }

    @Override
    public void onDaemonLost(String why) {
        withdraw.run();
    }

    @Override
    public Device device() {
        return device;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return request.remote();
    }

    @Override
    public byte[] privateData() {
        return request.content().data();
    }

    @Override
    public Link accept(Session session, byte[] privateData) {
        return new ProxyLink(session, proxy, request.remote(), request, privateData);
    }

    @Override
    public void reject(byte[] privateData) {
        proxy.end(MixOp.CM_REJECT, request.connection(), Mcm.of(Mcm.Op.REJ_USER, privateData));
    }

    @Override
    public void refuse() {
        proxy.end(MixOp.CM_REJECT, request.connection(), CloseReason.BUSY.in(Mcm.Op.REJ_CM));
    }

    @Override
    public String state() {
        return "ACCEPTING";
    }
}
