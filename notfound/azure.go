package notfound

import "net/http"

// azure judges an azcore.ResponseError.
func (w *walk) azure(status int, code string) Finding {
	f := Finding{Status: status, Code: code}
	known := code == "ResourceNotFound" || code == "ResourceGroupNotFound" || code == "ParentResourceNotFound" || w.lists(code)
	switch {
	case status == http.StatusNotFound && known:
		return f.with(Absent, "Azure says that the resource, or its parent, does not exist")
	case known:
		return f.with(Unsure, "the code came without a 404, so it may be about a dependency; read the resource to be sure")
	case status != http.StatusNotFound:
		return f.with(Other, notAbsence)
	case code == "":
		return f.with(Unsure, "the 404 has no Azure error code; read the resource with GET, and check any proxy")
	}
	return f.with(Unsure, listHint(code))
}
