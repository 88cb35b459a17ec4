package org.edgeleaf.core;

import java.io.IOException;

/** A package or photo that cannot be used. The message is English; {@link #kind} lets an app translate it. */
public final class LeafException extends IOException {
    private static final long serialVersionUID = 1;

    public enum Kind { DAMAGED_PACKAGE, NEWER_PACKAGE, UNREADABLE_PHOTO, UNSUPPORTED_PACKAGE }

    public final Kind kind;

    LeafException(Kind kind, String message, Throwable cause) {
        super(message, cause);
        this.kind = kind;
    }

    public static LeafException damaged(String fault, Throwable cause) {
        String message = "The package is damaged: " + fault + ". Copy or export it again.";
        return new LeafException(Kind.DAMAGED_PACKAGE, message, cause);
    }

    public static LeafException unreadable(String fault, Throwable cause) {
        String message = "Cannot read the photo: " + fault + ". Choose another.";
        return new LeafException(Kind.UNREADABLE_PHOTO, message, cause);
    }
}
