package weft.device.verbs.adapter;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import weft.device.ConnectionHandler;
import weft.device.DeviceException;
import weft.device.Status;
import weft.device.WorkHandler;

/** Writes down what a queue pair and a connection report. */
final class Log implements WorkHandler, ConnectionHandler {
    final List<String> work = new ArrayList<>();
    final List<String> events = new CopyOnWriteArrayList<>();

    @Override
    public void onSent(long id) {
        work.add("sent " + id);
    }

    @Override
    public void onSendFailed(long id, Status status) {
        work.add("send " + id + " " + status);
    }

    @Override
    public void onReceived(long id, int length) {
        work.add("received " + id);
    }

    @Override
    public void onImmediate(long id, int length, int immediate, boolean written) {
        work.add("immediate " + immediate);
    }

    @Override
    public void onReceiveFailed(long id, Status status) {
        work.add("receive " + id + " " + status);
    }

    @Override
    public void onBroken(Status status, String detail) {
        work.add("broken " + status + ": " + detail);
    }

    @Override
    public void onResolved() {
        events.add("resolved");
    }

    @Override
    public void onEstablished(byte[] privateData) {
        events.add("established");
    }

    @Override
    public void onRejected(byte[] privateData) {
        events.add("rejected");
    }

    @Override
    public void onFailed(DeviceException cause) {
        events.add(cause.fault() + ": " + cause.getMessage());
    }

    @Override
    public void onDisconnected() {
        events.add("disconnected");
    }
}
