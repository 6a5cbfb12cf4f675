package weft.soak.control;

/** A broken promise, which ends the soak. The message starts with its kind. */
public final class SoakViolation extends RuntimeException {
    private static final long serialVersionUID = 1;

    public SoakViolation(String message) {
        super(message);
    }
}
