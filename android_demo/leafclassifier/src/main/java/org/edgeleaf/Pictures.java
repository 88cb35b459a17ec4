package org.edgeleaf;

import android.content.Context;
import android.graphics.Bitmap;
import android.graphics.BitmapFactory;
import android.graphics.ImageFormat;
import android.media.ExifInterface;
import android.media.Image;
import android.net.Uri;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.edgeleaf.core.EncodedPhoto;
import org.edgeleaf.core.LeafException;
import org.edgeleaf.core.Picture;
import org.edgeleaf.core.Resize;
import org.edgeleaf.core.Size;
import org.edgeleaf.core.Streams;
import org.edgeleaf.core.YuvFrame;

/** Android's kinds of image as {@link Picture}s. Its own scaling is never used: it does not antialias. */
public final class Pictures {
    private Pictures() {}

    public static Picture of(Bitmap bitmap, int orientation) {
        final Bitmap readable = bitmap.getConfig() == Bitmap.Config.HARDWARE
                ? bitmap.copy(Bitmap.Config.ARGB_8888, false)
                : bitmap;
        return new Picture(readable.getWidth(), readable.getHeight(), orientation) {
            @Override
            public void row(int y, int[] argb) {
                readable.getPixels(argb, 0, width, 0, y, width, 1);
            }
        };
    }

    /** The picture reads the frame in place, so close the frame only after using it. */
    public static Picture of(Image frame, int rotationDegrees) {
        if (frame.getFormat() != ImageFormat.YUV_420_888) {
            throw new IllegalArgumentException("A camera frame must be YUV_420_888, not " + frame.getFormat() + ".");
        }
        Image.Plane[] planes = frame.getPlanes();
        return new YuvFrame(frame.getWidth(), frame.getHeight(), rotationDegrees,
                plane(planes[0]), plane(planes[1]), plane(planes[2]));
    }

    public static Picture decode(Context context, Uri photo, Resize target) throws LeafException {
        byte[] file;
        try (InputStream stream = context.getContentResolver().openInputStream(photo)) {
            if (stream == null) {
                throw new IOException("its app did not answer");
            }
            file = Streams.readAll(stream);
        } catch (IOException | SecurityException | OutOfMemoryError error) {
            throw LeafException.unreadable(error.getMessage(), error);
        }
        return decode(file, target);
    }

    /** Decodes a photo no larger than {@code target} needs. */
    public static Picture decode(byte[] file, Resize target) throws LeafException {
        BitmapFactory.Options options = new BitmapFactory.Options();
        options.inJustDecodeBounds = true;
        BitmapFactory.decodeByteArray(file, 0, file.length, options);
        options.inSampleSize = EncodedPhoto.subsampling(file, new Size(options.outWidth, options.outHeight), target);
        options.inJustDecodeBounds = false;
        options.inPremultiplied = false;
        try {
            Bitmap bitmap = BitmapFactory.decodeByteArray(file, 0, file.length, options);
            if (bitmap == null || EncodedPhoto.isCutShortJpeg(file)) {
                throw LeafException.unreadable("it is cut short or is not a photo", null);
            }
            return of(asStored(bitmap), orientation(file));
        } catch (OutOfMemoryError error) {
            throw LeafException.unreadable("it is too large for this phone's memory", error);
        }
    }

    /** getPixels converts a wide-gamut photo to sRGB, and Python, which trained the model, does not. */
    private static Bitmap asStored(Bitmap bitmap) {
        if (bitmap.getConfig() != Bitmap.Config.ARGB_8888
                || bitmap.getColorSpace() == null
                || bitmap.getColorSpace().isSrgb()) {
            return bitmap;
        }
        Buffer bytes = ByteBuffer.allocate(bitmap.getByteCount());
        bitmap.copyPixelsToBuffer(bytes);
        Bitmap relabelled = Bitmap.createBitmap(bitmap.getWidth(), bitmap.getHeight(), Bitmap.Config.ARGB_8888);
        relabelled.setPremultiplied(false);
        relabelled.copyPixelsFromBuffer(bytes.rewind());
        return relabelled;
    }

    private static int orientation(byte[] file) {
        // Android 8 finds no tags in a file of under 5,000 bytes.
        InputStream padded = new ByteArrayInputStream(file.length < 5000 ? Arrays.copyOf(file, 5000) : file);
        try {
            return new ExifInterface(padded).getAttributeInt(ExifInterface.TAG_ORIENTATION, 1);
        } catch (IOException error) {
            return 1; // the pixels were readable, and a viewer would show them as stored
        }
    }

    private static YuvFrame.Plane plane(Image.Plane plane) {
        return new YuvFrame.Plane(plane.getBuffer(), plane.getRowStride(), plane.getPixelStride());
    }
}
